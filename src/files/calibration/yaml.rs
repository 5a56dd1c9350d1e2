//! Calibrations in YAML: ROS's camera_info (a saved file, or an echoed message), EuRoC's
//! `sensor.yaml` and Kalibr's camera chain.

use nalgebra::{Isometry3, Matrix4};
use yaml_serde::Value;

use super::entries::{Camera, exactly, implied_model, whole};
use crate::camera::{Calibration, Pinhole, Roi, rotation};
use crate::files::without_yaml_markers;
use crate::image::Size;

pub(super) fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let root: Value = yaml_serde::from_str(&without_yaml_markers(text))
        .map_err(|error| format!("it is not a known kind of calibration; as YAML: {error}"))?;
    let root = Node(&root);
    if root.has("camera_matrix") || root.has("k") {
        Ok(vec![ros(root)?.into()])
    } else if root.has("T_BS") {
        Ok(vec![posed(root, root.pose("T_BS")?)?])
    } else if root.has("cam0") {
        let (left, right) = (root.get("cam0")?, root.get("cam1")?);
        let left_to_right = right.pose("T_cn_cnm1")?;
        Ok(vec![
            posed(left, Isometry3::identity())?,
            posed(right, left_to_right.inverse())?,
        ])
    } else {
        Err(
            "it is not a known kind of calibration: ROS camera_info (YAML, INI or ost.txt), \
             Middlebury's calib.txt, EuRoC's sensor.yaml or Kalibr's camera chain"
                .to_owned(),
        )
    }
}

fn ros(root: Node<'_>) -> Result<Calibration, String> {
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
    Ok(Calibration {
        size: Size::new(
            root.count(name("image_width", "width"))?,
            root.count(name("image_height", "height"))?,
        ),
        distortion_model: root.text("distortion_model").unwrap_or(implied_model(&d)),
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
    })
}

/// A camera as EuRoC and Kalibr describe it.
fn posed(camera: Node<'_>, pose: Isometry3<f64>) -> Result<Camera, String> {
    if let Some(model) = camera.text("camera_model").filter(|m| m != "pinhole") {
        return Err(format!(
            "camera model `{model}` is not supported; calibrate as pinhole-radtan or pinhole-equi"
        ));
    }
    let [width, height] = camera.array("resolution")?;
    let size = Size::new(whole("resolution", width)?, whole("resolution", height)?);
    let [fx, fy, cx, cy] = camera.array("intrinsics")?;
    let mut calibration = Calibration::from(Pinhole {
        size,
        fx,
        fy,
        cx,
        cy,
    });
    let model = camera
        .text("distortion_model")
        .ok_or("`distortion_model` is missing")?;
    if model != "none" {
        calibration.d = match camera.has("distortion_coeffs") {
            true => camera.numbers("distortion_coeffs")?,
            false => camera.numbers("distortion_coefficients")?,
        };
        calibration.distortion_model = match model.as_str() {
            "radtan" | "radial-tangential" => implied_model(&calibration.d),
            "equi" => "equidistant".to_owned(),
            _ => model,
        };
    }
    let pose = Some(pose);
    Ok(Camera { calibration, pose })
}

/// A mapping whose keys may be in any letter case.
#[derive(Clone, Copy)]
struct Node<'a>(&'a Value);

impl Node<'_> {
    fn get(self, name: &str) -> Result<Self, String> {
        let mut entries = self.0.as_mapping().into_iter().flatten();
        entries
            .find(|(key, _)| key.as_str().is_some_and(|k| k.eq_ignore_ascii_case(name)))
            .map(|(_, value)| Self(value))
            .ok_or_else(|| format!("`{name}` is missing"))
    }

    fn has(self, name: &str) -> bool {
        self.get(name).is_ok()
    }

    fn text(self, name: &str) -> Option<String> {
        Some(self.get(name).ok()?.0.as_str()?.to_lowercase())
    }

    /// A number, a list, a list of rows, or a matrix with `data`.
    fn numbers(self, name: &str) -> Result<Vec<f64>, String> {
        fn items(value: &Value) -> &[Value] {
            value
                .as_sequence()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
        }
        let entry = self.get(name)?;
        let values = items(entry.get("data").unwrap_or(entry).0)
            .iter()
            .flat_map(items);
        values
            .map(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()))
            .collect::<Option<_>>()
            .ok_or_else(|| format!("`{name}` holds something that is not a number"))
    }

    fn array<const N: usize>(self, name: &str) -> Result<[f64; N], String> {
        exactly(name, &self.numbers(name)?)
    }

    fn count(self, name: &str) -> Result<usize, String> {
        whole(name, self.array::<1>(name)?[0])
    }

    fn pose(self, name: &str) -> Result<Isometry3<f64>, String> {
        let matrix = Matrix4::from_row_slice(&self.array::<16>(name)?);
        let translation = matrix.fixed_view::<3, 1>(0, 3).into_owned();
        rotation(matrix.fixed_view::<3, 3>(0, 0).into_owned())
            .filter(|_| translation.norm().is_finite() && matrix.row(3).columns(0, 3).norm() == 0.0)
            .map(|rotation| Isometry3::from_parts(translation.into(), rotation.into()))
            .ok_or_else(|| format!("`{name}` is not a rotation and a translation, row by row"))
    }
}
