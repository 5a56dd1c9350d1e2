//! Which frame an image's name stands for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::{FileError, InFile};

const EXTENSIONS: [&str; 9] = [
    "png", "jpg", "jpeg", "bmp", "pgm", "ppm", "pnm", "tif", "tiff",
];

/// A name without what tells the cameras apart. Numbers sort by value, so 9 comes before 10.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(Vec<Token>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    Number(u128),
    Word(String),
}

impl Key {
    /// The number in a name that has just one.
    pub(super) fn number(&self) -> Option<usize> {
        let mut numbers = self.0.iter().filter_map(|token| match token {
            Token::Number(number) => Some(*number),
            Token::Word(_) => None,
        });
        let only = numbers.next().filter(|_| numbers.next().is_none())?;
        only.try_into().ok()
    }
}

pub(super) fn is_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn tokens(path: &Path) -> Vec<Token> {
    let letters = Vec::from_iter(stem(path).chars());
    let kind = |letter: &char| (letter.is_ascii_digit(), letter.is_alphanumeric());
    let runs = letters.chunk_by(|a, b| kind(a) == kind(b));
    let runs = runs
        .filter(|run| run[0].is_alphanumeric())
        .map(String::from_iter);
    runs.map(|run| run.parse().map_or(Token::Word(run), Token::Number))
        .collect()
}

pub(super) fn has_word(path: &Path, word: &str) -> bool {
    tokens(path).contains(&Token::Word(word.to_owned()))
}

/// Each camera's images by their frames, as `cam0_17.png` and `cam1_0017.png` are of one.
pub(super) fn frame_keys<'a>(
    cameras: &[&'a [PathBuf]],
) -> Result<Vec<BTreeMap<Key, &'a PathBuf>>, FileError> {
    let sideless = |path: &PathBuf| {
        let mut tokens = tokens(path);
        tokens.retain(
            |token| !matches!(token, Token::Word(word) if word == "left" || word == "right"),
        );
        tokens
    };
    let names = Vec::from_iter(
        cameras
            .iter()
            .map(|paths| Vec::from_iter(paths.iter().map(sideless))),
    );
    // Such a place is the same in all of a camera's names, and another in the other camera's.
    let names_the_camera = |place: &usize| {
        let constant = |camera: usize| {
            let own = names.get(camera)?;
            let first = own.first()?.get(*place)?;
            own.iter()
                .all(|name| name.get(*place) == Some(first))
                .then_some(first)
        };
        constant(0)
            .zip(constant(1))
            .is_some_and(|(left, right)| left != right)
    };
    let length = names.iter().flatten().next().map_or(0, Vec::len);
    let dropped = Vec::from_iter((0..length).filter(names_the_camera));

    let keyed = |(paths, names): (&&'a [PathBuf], Vec<Vec<Token>>)| {
        let mut images = BTreeMap::new();
        for (path, name) in paths.iter().zip(names) {
            let kept = name
                .into_iter()
                .enumerate()
                .filter(|(place, _)| !dropped.contains(place));
            if let Some(other) = images.insert(Key(kept.map(|(_, token)| token).collect()), path) {
                let fault = format!(
                    "it is named as the same frame as {}; remove one",
                    other.display()
                );
                return Err(fault).in_file(path);
            }
        }
        Ok(images)
    };
    cameras.iter().zip(names).map(keyed).collect()
}
