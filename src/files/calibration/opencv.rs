//! What OpenCV's `FileStorage` saves of `stereoCalibrate` and `stereoRectify`, in one file or in
//! two. The names are those of OpenCV's samples and of its arguments.

use nalgebra::{Isometry3, Matrix3, Rotation3, Vector3};

use super::entries::{Camera, lens, sides};
use super::node::Node;
use crate::camera::rotation;
use crate::image::Size;

/// `#` stands for 1 or 2, and `@` for left or right.
const MATRIX: [&str; 8] = [
    "M#",
    "K#",
    "cameraMatrix#",
    "K_@",
    "@_K",
    "@_camera_matrix",
    "camera_matrix_@",
    "mtx_@",
];
const DISTORTION: [&str; 8] = [
    "D#",
    "distCoeffs#",
    "D_@",
    "@_D",
    "@_distortion",
    "distortion_@",
    "dist_coeffs_@",
    "dist_@",
];

pub(super) fn is_part(root: Node<'_>) -> bool {
    named(root, &MATRIX, 0).is_some() || root.has("R") && root.has("T") || root.has("P1")
}

pub(super) fn parse(root: Node<'_>) -> Result<Vec<Camera>, String> {
    let lacks = |what: &str, file: &str| {
        format!("OpenCV's calibration lacks {what}; if it was saved in two files, give {file} too")
    };
    let size = size(root)?;
    let model = model(root);
    let camera = |side| {
        let names = named(root, &MATRIX, side).zip(named(root, &DISTORTION, side));
        let (k, d) = names.ok_or_else(|| lacks("M1, D1, M2 or D2", "the intrinsics"))?;
        let mut camera = lens(size, [0.0; 4], &model, root.numbers(&d)?);
        camera.k = root.array(&k)?;
        Ok::<_, String>(camera)
    };
    let mut pair = [camera(0)?, camera(1)?];
    if ["R1", "R2", "P1", "P2"].iter().all(|name| root.has(name)) {
        for (camera, number) in pair.iter_mut().zip(1..) {
            (camera.r, camera.p) = (
                root.array(&format!("R{number}"))?,
                root.array(&format!("P{number}"))?,
            );
        }
        return Ok(pair.map(Camera::for_raw_images).into());
    }
    if !(root.has("R") && root.has("T")) {
        return Err(lacks("R and T", "the extrinsics"));
    }
    let turn = match root.numbers("R")?[..] {
        [x, y, z] => Some(Rotation3::new(Vector3::new(x, y, z))),
        _ => rotation(Matrix3::from_row_slice(&root.array::<9>("R")?)),
    };
    let (turn, shift) = (
        turn.ok_or("`R` is not a rotation")?,
        Vector3::from(root.array("T")?),
    );
    Ok(Camera::pair(
        pair,
        Isometry3::from_parts(shift.into(), turn.into()).inverse(),
    ))
}

fn named(root: Node<'_>, patterns: &[&str], side: usize) -> Option<String> {
    let spellings = [["1", "left"], ["2", "right"]][side];
    let words = [spellings[1], &spellings[1][..1]];
    let names = patterns.iter().flat_map(|pattern| {
        words.map(|word| pattern.replace('#', spellings[0]).replace('@', word))
    });
    names.into_iter().find(|name| root.has(name))
}

/// Empty where the file names none.
fn model(root: Node<'_>) -> String {
    let name = root.any(&["distortion_model", "lens_model", "camera_model", "model"]);
    let flag = root.any(&["fisheye_model", "fisheye"]).and_then(|name| {
        let flag = root.get(name).ok()?.0.as_bool();
        flag.or_else(|| Some(root.number(name).ok()? != 0.0))
    });
    let flagged = flag.map(|is_fisheye| {
        if is_fisheye {
            "equidistant"
        } else {
            "plumb_bob"
        }
    });
    let named = name.and_then(|name| root.text(name));
    flagged.map(str::to_owned).or(named).unwrap_or_default()
}

/// 0x0 where the file states none.
fn size(root: Node<'_>) -> Result<Size, String> {
    let names = root
        .any(&["image_width", "width"])
        .zip(root.any(&["image_height", "height"]));
    match (names, root.any(&["image_size", "size"])) {
        (Some((width, height)), _) => Ok(Size::new(root.count(width)?, root.count(height)?)),
        (_, Some(name)) => sides(name, &root.numbers(name)?),
        _ => Ok(Size::default()),
    }
}
