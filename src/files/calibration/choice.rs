//! Which two of a file's cameras took the images.

use super::entries::Camera;
use crate::camera::Side;
use crate::image::Size;

/// What is known of the images that a calibration is wanted for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Clues {
    /// Of one view.
    pub(crate) size: Size,
    /// The left and the right image's topic or path.
    pub(crate) sources: [String; 2],
    pub(crate) is_color: bool,
    /// The parameter `calibration_cameras`.
    pub(crate) chosen: String,
    /// `swap_cameras` is set, so the cameras go by where they stand.
    pub(crate) is_swapped: bool,
}

pub(super) fn check_count(cameras: &[Camera]) -> Result<(), String> {
    let are_too_many = cameras.len() > 2 && cameras.iter().all(|camera| !camera.is_for_raw);
    if cameras.len() < 2 || are_too_many {
        return Err(format!(
            "a stereo calibration has 2 cameras, not {}; give one file that holds both, or the \
             left camera's file and then the right one's",
            cameras.len()
        ));
    }
    Ok(())
}

/// The left and the right camera, of those that have the images' size.
pub(super) fn pair<'a>(cameras: &'a [Camera], clues: &Clues) -> Result<[&'a Camera; 2], String> {
    // The rig's own checks say more of a single pair's size.
    let fits = |camera: &&Camera| {
        cameras.len() == 2 || [clues.size, Size::default()].contains(&camera.calibration.size)
    };
    let fitting = Vec::from_iter(cameras.iter().filter(fits));
    let both = |is: &dyn Fn(&Camera, usize) -> bool| {
        let only = |side| match Vec::from_iter(fitting.iter().filter(|camera| is(camera, side)))[..]
        {
            [camera] => Some(*camera),
            _ => None,
        };
        let pair = [only(0)?, only(1)?];
        (!std::ptr::eq(pair[0], pair[1])).then_some(pair)
    };
    if !clues.chosen.trim().is_empty() {
        let names = Vec::from_iter(clues.chosen.split(',').map(str::trim));
        let is_chosen = |camera: &Camera, side: usize| {
            names.len() == 2 && camera.name.eq_ignore_ascii_case(names[side])
        };
        return both(&is_chosen).ok_or_else(|| {
            let (chosen, size) = (&clues.chosen, clues.size);
            format!(
                "`calibration_cameras` is `{chosen}`, but must name two of {size} among {}",
                list(cameras)
            )
        });
    }
    let by_topic = |camera: &Camera, side: usize| camera.was_calibrated_on(&clues.sources[side]);
    let by_word = |camera: &Camera, side: usize| {
        let words = Side::WORDS.iter().filter(|words| words[0] != "cam0");
        words.into_iter().any(|words| {
            camera
                .topic
                .as_ref()
                .is_some_and(|topic| topic.contains(words[side]))
        })
    };
    let by_name = |camera: &Camera, side: usize| {
        camera.topic.is_none() && segments(&clues.sources[side]).contains(&camera.name)
    };
    let alike = fitting
        .iter()
        .copied()
        .filter(|camera| camera.is_color != Some(!clues.is_color));
    let in_order = |cameras: Vec<&'a Camera>| cameras.try_into().ok();
    let found = both(&by_topic)
        .or_else(|| both(&by_word))
        .or_else(|| in_order(fitting.clone()));
    let found = found
        .or_else(|| both(&by_name))
        .or_else(|| in_order(alike.collect()));
    found.ok_or_else(|| match fitting[..] {
        [_, _, ..] => format!(
            "it holds {}, and nothing tells which two took these images; set \
             `calibration_cameras` to the left and the right one's names, with a comma between",
            list(cameras)
        ),
        _ => format!(
            "the images are {}, but it holds {}",
            clues.size,
            list(cameras)
        ),
    })
}

/// The camera of `others` that took images of `size`, if that is known, on `source`.
pub(super) fn third<'a>(
    others: &'a [Camera],
    size: Option<Size>,
    source: &str,
) -> Option<&'a Camera> {
    let fits = |camera: &&Camera| size.is_none_or(|size| camera.calibration.size == size);
    match Vec::from_iter(others.iter().filter(fits))[..] {
        [only] => Some(only),
        ref several => several
            .iter()
            .copied()
            .find(|camera| camera.was_calibrated_on(source)),
    }
}

impl Camera {
    /// Whether its topic is a part of the name `source`.
    fn was_calibrated_on(&self, source: &str) -> bool {
        let own = self.topic.as_deref().map(segments).unwrap_or_default();
        !own.is_empty() && segments(source).windows(own.len()).any(|part| part == own)
    }
}

fn segments(name: &str) -> Vec<String> {
    let segments = name.split('/').filter(|segment| !segment.is_empty());
    segments.map(str::to_lowercase).collect()
}

fn list(cameras: &[Camera]) -> String {
    let describe = |camera: &Camera| {
        let topic = camera.topic.as_ref().map(|topic| format!(" on {topic}"));
        let text = format!(
            "{} {}{}",
            camera.name,
            camera.calibration.size,
            topic.unwrap_or_default()
        );
        text.trim_start().to_owned()
    };
    let mut entries = Vec::from_iter(cameras.iter().map(describe));
    entries.dedup();
    entries.join(", ")
}
