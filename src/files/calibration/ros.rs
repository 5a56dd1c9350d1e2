//! ROS's camera_info in YAML: a saved file, or an echoed message.

use super::entries::Camera;
use super::node::Node;
use crate::camera::{Calibration, Roi};
use crate::image::Size;

pub(super) fn is_one(root: Node<'_>) -> bool {
    root.has("camera_matrix") || root.has("k")
}

pub(super) fn parse(root: Node<'_>) -> Result<Vec<Camera>, String> {
    // A saved file and a message name the same things differently.
    let name = |saved, echoed| if root.has("k") { echoed } else { saved };
    let d = root.numbers(name("distortion_coefficients", "d"))?;
    let binning = |name| {
        if root.has(name) {
            root.count(name)
        } else {
            Ok(0)
        }
    };
    let calibration = Calibration {
        size: Size::new(
            root.count(name("image_width", "width"))?,
            root.count(name("image_height", "height"))?,
        ),
        distortion_model: root.text("distortion_model").unwrap_or_default(),
        d,
        k: root.array(name("camera_matrix", "k"))?,
        r: root.array(name("rectification_matrix", "r"))?,
        p: root.array(name("projection_matrix", "p"))?,
        binning: [binning("binning_x")?, binning("binning_y")?],
        roi: match root.get("roi") {
            Ok(roi) => Roi {
                x: roi.count("x_offset")?,
                y: roi.count("y_offset")?,
                size: Size::new(roi.count("width")?, roi.count("height")?),
            },
            Err(_) => Roi::default(),
        },
    };
    Ok(vec![calibration.into()])
}
