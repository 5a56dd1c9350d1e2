//! The INI form of `camera_calibration_parsers`: a name on one line, its numbers on the next. The
//! calibrator's `ost.txt` is two of these in a row.

use std::collections::HashMap;

use super::entries::{Camera, exactly, lines, whole};
use crate::camera::{Calibration, Model};
use crate::image::Size;

const NAMES: [&str; 8] = [
    "width",
    "height",
    "camera matrix",
    "distortion",
    "rectification",
    "projection",
    // Under `[externals]`, which ROS reads and ignores.
    "translation",
    "rotation",
];

type Entries = HashMap<&'static str, Vec<f64>>;

pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let mut cameras: Vec<(Entries, String)> = Vec::new();
    let mut current = None;
    for (number, line) in lines(text) {
        let line = line.split(';').next().unwrap_or(line).trim().to_lowercase();
        if line == "[image]" {
            cameras.push(Default::default());
        }
        let Some((entries, model)) = cameras.last_mut().filter(|_| !line.starts_with('[')) else {
            continue;
        };
        // ROS writes no model here, but users add one.
        if let Some(name) = line
            .split([' ', '=', ':'])
            .rfind(|word| Model::named(word).is_some())
        {
            name.clone_into(model);
            continue;
        } else if line.replace('_', " ") == "distortion model" {
            continue;
        }
        let named = NAMES.into_iter().find(|name| line.starts_with(name));
        current = named.or(current);
        for word in line[named.map_or(0, str::len)..].split_whitespace() {
            let (name, value) = current.zip(word.parse().ok()).ok_or_else(|| {
                format!("line {number}: `{word}` is neither a known name nor one's number")
            })?;
            entries.entry(name).or_default().push(value);
        }
    }
    cameras.iter().map(camera).collect()
}

fn camera((entries, model): &(Entries, String)) -> Result<Camera, String> {
    let numbers = |name: &str| entries.get(name).ok_or(format!("`{name}` is missing"));
    let side = |name| whole(name, exactly::<1>(name, numbers(name)?)?[0]);
    let calibration = Calibration {
        size: Size::new(side("width")?, side("height")?),
        distortion_model: model.clone(),
        d: numbers("distortion")?.clone(),
        k: exactly("camera matrix", numbers("camera matrix")?)?,
        r: exactly("rectification", numbers("rectification")?)?,
        p: exactly("projection", numbers("projection")?)?,
        ..Calibration::default()
    };
    Ok(calibration.into())
}
