//! What the parsers of the formats share.

use std::collections::HashMap;

use nalgebra::Isometry3;

use crate::camera::{Calibration, Model, Pinhole};
use crate::image::Size;

/// One camera of a file, at one resolution.
#[derive(Clone, Debug, Default)]
pub(super) struct Camera {
    pub(super) calibration: Calibration,
    /// From the camera's frame to the body's, where the format gives that in place of R and P.
    pub(super) pose: Option<Isometry3<f64>>,
    /// Whether the format is made for rectifying raw images, where ROS's goes with either kind.
    pub(super) is_for_raw: bool,
    /// What the file calls it, and the topic that it was calibrated on.
    pub(super) name: String,
    pub(super) topic: Option<String>,
    pub(super) is_color: Option<bool>,
    /// Why it cannot be used.
    pub(super) unusable: Option<String>,
}

impl From<Calibration> for Camera {
    fn from(calibration: Calibration) -> Self {
        Self {
            calibration,
            ..Self::default()
        }
    }
}

impl Camera {
    pub(super) fn for_raw_images(calibration: Calibration) -> Self {
        Self {
            is_for_raw: true,
            ..calibration.into()
        }
    }

    pub(super) fn posed(calibration: Calibration, pose: Isometry3<f64>) -> Self {
        Self {
            pose: Some(pose),
            ..Self::for_raw_images(calibration)
        }
    }

    pub(super) fn pair(
        [left, right]: [Calibration; 2],
        right_to_left: Isometry3<f64>,
    ) -> Vec<Self> {
        vec![
            Self::posed(left, Isometry3::identity()),
            Self::posed(right, right_to_left),
        ]
    }
}

/// A camera with K from `[fx, fy, cx, cy]`. A known `model` gets ROS's name for it.
pub(super) fn lens(size: Size, intrinsics: [f64; 4], model: &str, d: Vec<f64>) -> Calibration {
    let model = Model::named(model).map_or(model, |known| known.name(d.len()));
    Calibration {
        distortion_model: model.to_owned(),
        d,
        ..Pinhole::new(size, intrinsics).into()
    }
}

/// Lines of a name, a separator and numbers. Under `[section]`, that and a space start the name.
pub(super) struct Entries<'a>(HashMap<String, (usize, &'a str)>);

impl<'a> Entries<'a> {
    pub(super) fn new(text: &'a str, separator: char) -> Self {
        let (mut entries, mut section) = (HashMap::new(), String::new());
        for (number, line) in lines(text) {
            if let Some((name, value)) = line.split_once(separator) {
                entries.insert(
                    format!("{section}{}", name.trim()).to_lowercase(),
                    (number, value),
                );
            } else if line.starts_with('[') {
                section = line.chars().take(40).chain([' ']).collect();
            }
        }
        Self(entries)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(&name.to_lowercase())
    }

    pub(super) fn numbers(&self, name: &str) -> Result<Vec<f64>, String> {
        let (line, value) = self
            .0
            .get(&name.to_lowercase())
            .ok_or(format!("`{name}` is missing"))?;
        let words = value
            .split([' ', '\t', '[', ']', ';', ','])
            .filter(|word| !word.is_empty());
        let number = |word: &str| {
            word.parse()
                .or(Err(format!("line {line}: `{word}` is not a number")))
        };
        words.map(number).collect()
    }

    pub(super) fn number(&self, name: &str) -> Result<f64, String> {
        Ok(exactly::<1>(name, &self.numbers(name)?)?[0])
    }

    pub(super) fn number_or_zero(&self, name: &str) -> Result<f64, String> {
        if self.has(name) {
            self.number(name)
        } else {
            Ok(0.0)
        }
    }
}

/// The lines that are not blank, trimmed, without `#` comments, and with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bare = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

/// The `N` numbers of the entry `name`.
pub(super) fn exactly<const N: usize>(name: &str, values: &[f64]) -> Result<[f64; N], String> {
    values
        .try_into()
        .map_err(|_| format!("`{name}` has {} numbers, not {N}", values.len()))
}

/// The entry `name` as a count of pixels.
pub(super) fn whole(name: &str, value: f64) -> Result<usize, String> {
    (value >= 0.0 && value.fract() == 0.0)
        .then_some(value as usize)
        .ok_or_else(|| format!("`{name}` is {value}, not a whole number"))
}

/// The entry `name` as a width and a height.
pub(super) fn sides(name: &str, values: &[f64]) -> Result<Size, String> {
    let [width, height] = exactly(name, values)?;
    Ok(Size::new(whole(name, width)?, whole(name, height)?))
}
