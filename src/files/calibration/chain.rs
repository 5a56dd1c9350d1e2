//! Cameras with poses: EuRoC's `sensor.yaml`, and the camera chains of Kalibr and OpenVINS.

use nalgebra::Isometry3;

use super::entries::{Camera, lens, sides};
use super::node::Node;

pub(super) fn is_one(root: Node<'_>) -> bool {
    root.has("T_BS") || root.has("cam0")
}

pub(super) fn parse(root: Node<'_>) -> Result<Vec<Camera>, String> {
    const MOST: usize = 64;
    if root.has("T_BS") {
        return Ok(vec![camera(root, String::new(), root.pose("T_BS")?)?]);
    }
    let names = (0..MOST).map(|number| format!("cam{number}"));
    let entries = Vec::from_iter(names.map_while(|name| Some((root.get(&name).ok()?, name))));
    // Poses to an IMU are the less exact, and are taken only where the chain has a gap.
    let is_chained = entries[1..].iter().all(|(entry, _)| entry.has("T_cn_cnm1"));
    let mut cameras: Vec<Camera> = Vec::new();
    for (entry, name) in entries {
        let pose = match cameras.last().and_then(|previous| previous.pose) {
            None if is_chained => Ok(Isometry3::identity()),
            Some(previous) if is_chained => {
                entry.pose("T_cn_cnm1").map(|to| previous * to.inverse())
            }
            _ if entry.has("T_imu_cam") => entry.pose("T_imu_cam"),
            _ if entry.has("T_cam_imu") => entry.pose("T_cam_imu").map(|to| to.inverse()),
            _ => Err(
                "it has no pose: `T_cam_imu` or `T_imu_cam` for every camera, or `T_cn_cnm1` \
                      for all but the first"
                    .to_owned(),
            ),
        };
        let camera = pose.and_then(|pose| camera(entry, name.clone(), pose));
        cameras.push(camera.map_err(|cause| format!("{name}: {cause}"))?);
    }
    Ok(cameras)
}

fn camera(entry: Node<'_>, name: String, pose: Isometry3<f64>) -> Result<Camera, String> {
    let size = sides("resolution", &entry.numbers("resolution")?)?;
    // A camera of another kind may stand beside the pair.
    let unusable = entry.text("camera_model").filter(|model| model != "pinhole").map(|model| {
        format!("camera model `{model}` is not supported; calibrate as pinhole-radtan or pinhole-equi")
    });
    let model = entry
        .text("distortion_model")
        .ok_or("`distortion_model` is missing")?;
    let coefficients = entry
        .any(&["distortion_coefficients"])
        .unwrap_or("distortion_coeffs");
    let calibration = match model.as_str() {
        _ if unusable.is_some() => lens(size, [0.0; 4], "", Vec::new()),
        "none" => lens(size, entry.array("intrinsics")?, "plumb_bob", Vec::new()),
        model => lens(
            size,
            entry.array("intrinsics")?,
            model,
            entry.numbers(coefficients)?,
        ),
    };
    Ok(Camera {
        name,
        topic: entry.text("rostopic"),
        unusable,
        ..Camera::posed(calibration, pose)
    })
}
