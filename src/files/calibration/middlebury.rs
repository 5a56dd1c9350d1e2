//! Middlebury's and ETH3D's `calib.txt`: lines of `name=value`, for a pair that is rectified.

use std::collections::HashMap;

use super::entries::{Camera, exactly, lines, whole};
use crate::camera::{Calibration, Pinhole};
use crate::image::Size;

pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let entries: HashMap<_, _> = lines(text)
        .filter_map(|(number, line)| {
            let (name, value) = line.split_once('=')?;
            Some((name.trim().to_lowercase(), (number, value)))
        })
        .collect();
    let numbers = |name: &str| -> Result<Vec<f64>, String> {
        let (line, value) = entries.get(name).ok_or(format!("`{name}` is missing"))?;
        value
            .split([' ', '\t', '[', ']', ';', ','])
            .filter(|word| !word.is_empty())
            .map(|word| {
                word.parse()
                    .or(Err(format!("line {line}: `{word}` is not a number")))
            })
            .collect()
    };
    let number = |name| Ok::<_, String>(exactly::<1>(name, &numbers(name)?)?[0]);
    let side = |name| whole(name, number(name)?);

    let size = match entries.contains_key("width") {
        true => Size::new(side("width")?, side("height")?),
        false => Size::default(),
    };
    // `doffs` only repeats the difference of the two principal points.
    let camera = |name| {
        let [fx, _, cx, _, fy, cy, ..] = exactly::<9>(name, &numbers(name)?)?;
        Ok::<_, String>(Calibration::from(Pinhole {
            size,
            fx,
            fy,
            cx,
            cy,
        }))
    };
    let (left, mut right) = (camera("cam0")?, camera("cam1")?);
    let baseline_mm = number("baseline")?;
    right.p[3] = -right.p[0] * baseline_mm / 1000.0;
    Ok(vec![left.into(), right.into()])
}
