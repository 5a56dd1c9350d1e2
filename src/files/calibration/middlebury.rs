//! Middlebury's and ETH3D's `calib.txt`: lines of `name=value`, for a pair that is rectified.

use super::entries::{Camera, Entries, exactly, whole};
use crate::camera::{Calibration, Pinhole};
use crate::image::Size;

pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let entries = Entries::new(text, '=');
    let side = |name| whole(name, entries.number(name)?);
    let size = match entries.has("width") {
        true => Size::new(side("width")?, side("height")?),
        false => Size::default(),
    };
    // `doffs` only repeats the difference of the two principal points.
    let camera = |name| {
        let [fx, _, cx, _, fy, cy, ..] = exactly::<9>(name, &entries.numbers(name)?)?;
        Ok::<_, String>(Calibration::from(Pinhole::new(size, [fx, fy, cx, cy])))
    };
    let (left, mut right) = (camera("cam0")?, camera("cam1")?);
    let baseline_mm = entries.number("baseline")?;
    right.p[3] = -right.p[0] * baseline_mm / 1000.0;
    Ok(vec![left.into(), right.into()])
}
