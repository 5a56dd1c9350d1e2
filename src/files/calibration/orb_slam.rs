//! The stereo settings of ORB-SLAM2 and ORB-SLAM3.

use super::entries::{Camera, lens, whole};
use super::node::Node;
use crate::camera::{Calibration, Model};
use crate::image::Size;

pub(super) fn is_one(root: Node<'_>) -> bool {
    root.has("Camera.fx") || root.has("Camera1.fx")
}

pub(super) fn parse(root: Node<'_>) -> Result<Vec<Camera>, String> {
    if root.has("LEFT.K") {
        return ["LEFT", "RIGHT"]
            .into_iter()
            .map(|side| rectifiable(root, side))
            .collect();
    }
    let left = camera(
        root,
        if root.has("Camera1.fx") {
            "Camera1"
        } else {
            "Camera"
        },
    )?;
    if let Some(right_to_left) = root.any(&["Stereo.T_c1_c2", "Tlr"]) {
        return Ok(Camera::pair(
            [left, camera(root, "Camera2")?],
            root.pose(right_to_left)?,
        ));
    }
    // Without a pose, the images are rectified.
    let (left, mut right) = (left.undistorted(), left.undistorted());
    right.p[3] = match root.any(&["Stereo.b", "Camera.bf"]) {
        Some(metres @ "Stereo.b") => -root.number(metres)? * left.p[0],
        Some(pixels) => -root.number(pixels)?,
        None => {
            return Err(
                "these ORB-SLAM settings are for one camera: they have none of \
                        `Stereo.T_c1_c2`, `Stereo.b`, `Tlr` and `Camera.bf`"
                    .to_owned(),
            );
        }
    };
    Ok(vec![left.into(), right.into()])
}

fn camera(root: Node<'_>, prefix: &str) -> Result<Calibration, String> {
    let entry = |name: &str| format!("{prefix}.{name}");
    let model = root.text("Camera.type").filter(|name| name != "rectified");
    let model = model.unwrap_or_else(|| "pinhole".to_owned());
    let coefficients: &[_] = match Model::named(&model) {
        Some(Model::Equidistant) => &["k1", "k2", "k3", "k4"],
        _ => &["k1", "k2", "p1", "p2", "k3"],
    };
    let d = coefficients
        .iter()
        .map(|name| root.number_or_zero(&entry(name)));
    let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|name| root.number(&entry(name)));
    Ok(lens(
        size(root, "Camera")?,
        [fx?, fy?, cx?, cy?],
        &model,
        d.collect::<Result<_, _>>()?,
    ))
}

/// A camera with the matrices that rectify it.
fn rectifiable(root: Node<'_>, side: &str) -> Result<Camera, String> {
    let entry = |name: &str| format!("{side}.{name}");
    let mut camera = lens(
        size(root, side)?,
        [0.0; 4],
        "pinhole",
        root.numbers(&entry("D"))?,
    );
    camera.k = root.array(&entry("K"))?;
    (camera.r, camera.p) = (root.array(&entry("R"))?, root.array(&entry("P"))?);
    Ok(Camera::for_raw_images(camera))
}

/// 0x0 where the file states none.
fn size(root: Node<'_>, prefix: &str) -> Result<Size, String> {
    let side = |name| whole(name, root.number_or_zero(&format!("{prefix}.{name}"))?);
    Ok(Size::new(side("width")?, side("height")?))
}
