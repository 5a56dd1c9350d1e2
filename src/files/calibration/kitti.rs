//! KITTI's files, which hold a grey and a colour pair.

use super::entries::{Camera, Entries, exactly, lens, sides};
use crate::camera::Calibration;
use crate::image::Size;

/// `calib_cam_to_cam.txt`, with each camera raw and rectified.
pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let (entries, mut cameras) = (Entries::new(text, ':'), Vec::new());
    for number in (0..4).filter(|number| entries.has(&format!("P_rect_0{number}"))) {
        let numbers = |name: &str| entries.numbers(&format!("{name}_0{number}"));
        let size = |name| sides(name, &numbers(name)?);
        let raw = Calibration {
            k: exactly("K", &numbers("K")?)?,
            r: exactly("R_rect", &numbers("R_rect")?)?,
            p: exactly("P_rect", &numbers("P_rect")?)?,
            ..lens(size("S")?, [0.0; 4], "plumb_bob", numbers("D")?)
        };
        // The rectified images are cropped, so the size tells which kind has come.
        let rectified = Calibration {
            size: size("S_rect")?,
            p: raw.p,
            ..raw.undistorted()
        };
        let kinds = [
            Some(rectified).filter(|own| own.size != raw.size),
            Some(raw),
        ];
        cameras.extend(kinds.into_iter().flatten().map(|calibration| Camera {
            name: format!("image_0{number}"),
            is_color: Some(number >= 2),
            ..Camera::for_raw_images(calibration)
        }));
    }
    Ok(cameras)
}

/// The odometry benchmark's `calib.txt`: each rectified camera's P, and no size.
pub(super) fn parse_projections(text: &str) -> Result<Vec<Camera>, String> {
    let entries = Entries::new(text, ':');
    let camera = |number: usize| {
        let name = format!("P{number}");
        let p: [f64; 12] = exactly(&name, &entries.numbers(&name)?)?;
        let ideal = lens(
            Size::default(),
            [p[0], p[5], p[2], p[6]],
            "plumb_bob",
            Vec::new(),
        );
        Ok(Camera {
            name: format!("image_{number}"),
            is_color: Some(number >= 2),
            ..Camera::for_raw_images(Calibration { p, ..ideal })
        })
    };
    let numbers = (0..4).filter(|number| entries.has(&format!("P{number}")));
    numbers.map(camera).collect()
}
