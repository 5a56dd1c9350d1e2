//! A ZED's factory calibration, `SN<serial>.conf`: a section for each camera and resolution.

use nalgebra::{Isometry3, Vector3};

use super::entries::{Camera, Entries, lens};
use crate::image::Size;

/// The size of one view, by the name in the sections.
const RESOLUTIONS: [(&str, Size); 8] = [
    ("vga", Size::new(672, 376)),
    ("svga", Size::new(960, 600)),
    ("hd", Size::new(1280, 720)),
    ("fhd", Size::new(1920, 1080)),
    ("fhd1200", Size::new(1920, 1200)),
    ("2k", Size::new(2208, 1242)),
    ("qhdplus", Size::new(3200, 1800)),
    ("4k", Size::new(3840, 2160)),
];

pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let (entries, mut cameras) = (Entries::new(text, '='), Vec::new());
    for (resolution, size) in RESOLUTIONS {
        if !entries.has(&format!("[left_cam_{resolution}] fx")) {
            continue;
        }
        let camera = |side: &str| {
            let own = |name: &str| format!("[{side}_cam_{resolution}] {name}");
            let shared = |name: &str| format!("[{side}_disto] {name}");
            let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|name| entries.number(&own(name)));
            // The section for all resolutions has the finer model: a fisheye's if it lacks p1.
            let is_set = |name: &str| entries.number(name).is_ok_and(|value| value != 0.0);
            let is_rational = ["k5", "k6", "p1", "p2"]
                .iter()
                .any(|name| is_set(&shared(name)));
            let (model, names) = match is_set(&shared("k1")) {
                true if is_rational => (
                    "rational",
                    ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]
                        .map(shared)
                        .to_vec(),
                ),
                true if !is_set(&own("k1")) => {
                    ("fisheye", ["k1", "k2", "k3", "k4"].map(shared).to_vec())
                }
                _ => (
                    "plumb_bob",
                    ["k1", "k2", "p1", "p2", "k3"].map(own).to_vec(),
                ),
            };
            let d = names.iter().map(|name| entries.number_or_zero(name));
            Ok::<_, String>(lens(
                size,
                [fx?, fy?, cx?, cy?],
                model,
                d.collect::<Result<_, _>>()?,
            ))
        };
        let own = |name: &str| format!("[stereo] {name}_{resolution}");
        // Older files have no offsets beside the baseline, and newer ones one for all resolutions.
        let offset = |name: &str| match entries.has(&own(name)) {
            true => entries.number(&own(name)),
            false => entries.number_or_zero(&format!("[stereo] {name}")),
        };
        let millimetres = Vector3::new(
            -entries.number("[stereo] baseline")?,
            offset("ty")?,
            offset("tz")?,
        );
        let [rx, cv, rz] = ["rx", "cv", "rz"].map(|name| entries.number(&own(name)));
        let turn = Vector3::new(rx?, cv?, rz?);
        let left_to_right = Isometry3::new(millimetres / 1000.0, turn);
        cameras.extend(Camera::pair(
            [camera("left")?, camera("right")?],
            left_to_right.inverse(),
        ));
    }
    Ok(cameras)
}
