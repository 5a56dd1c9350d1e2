use super::*;
use crate::camera::Rig;
use crate::image::Size;
use crate::test_data;

const SIZE: Size = Size::new(640, 480);

const ROS: &str = "image_width: 640
image_height: 480
camera_name: narrow_stereo/side
camera_matrix:
  rows: 3
  cols: 3
  data: [500., 0., 319.5,
         0., 500., 239.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
rectification_matrix: {rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
projection_matrix: {rows: 3, cols: 4, data: [5e2, 0, 319.5, TX, 0, 500, 239.5, 0, 0, 0, 1, 0]}
";

const ECHOED: &str = "header: {frame_id: camera}
height: 480
width: 640
distortion_model: plumb_bob
d: []
k: [500.0, 0.0, 319.5, 0.0, 500.0, 239.5, 0.0, 0.0, 1.0]
r: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
p: [500.0, 0.0, 319.5, TX, 0.0, 500.0, 239.5, 0.0, 0.0, 0.0, 1.0, 0.0]
binning_x: 0
binning_y: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
";

const INI: &str = "# oST version 5.0 parameters

[image]
width
640
; a comment
height
480

[narrow_stereo/side]
camera matrix
500 0 319.5
0 500 239.5
0 0 1
distortion
0 0 0 0 0
rectification
1 0 0
0 1 0
0 0 1
projection
500 0 319.5 TX
0 500 239.5 0
0 0 1 0
";

const MIDDLEBURY: &str = "cam0=[500 0 319.5; 0 500 239.5; 0 0 1]
cam1 = [500 0 319.5; 0 500 239.5; 0 0 1]
doffs=0
baseline=100
width=640
height=480
";

const EUROC: &str = "%YAML:1.0
T_BS:
  cols: 4
  rows: 4
  data: [0, -1, 0, 0.3, 1, 0, 0, TY, 0, 0, 1, 0, 0, 0, 0, 1]
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 500, 319.5, 239.5] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [0, 0, 0, 0]
";

const KALIBR: &str = "cam0:
  camera_model: pinhole
  distortion_coeffs: [0, 0, 0, 0]
  distortion_model: radtan
  intrinsics: [500, 500, 319.5, 239.5]
  resolution: [640, 480]
cam1:
  T_cn_cnm1:
  - [1, 0, 0, -0.1]
  - [0, 1, 0, 0]
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
  camera_model: pinhole
  distortion_model: none
  intrinsics: [500, 500, 319.5, 239.5]
  resolution: [640, 480]
";

fn sides(template: &str) -> Vec<String> {
    let side = |(tx, ty)| template.replace("TX", tx).replace("TY", ty);
    [("0", "0.2"), ("-50", "0.3")].map(side).to_vec()
}

fn load(texts: &[String]) -> Result<LoadedCalibration, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let save = |(index, text)| {
        let path = folder.path().join(format!("caméra {index}.TXT"));
        std::fs::write(&path, text).unwrap();
        path
    };
    read_calibration(&texts.iter().enumerate().map(save).collect::<Vec<_>>())
}

#[test]
fn every_format_gives_the_same_rig_however_it_is_saved() {
    let savings: [fn(&String) -> String; 4] = [
        String::clone,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("\n# front camera\n\n{}", text.replace('\n', " \n\n")),
        |text| text.to_uppercase(),
    ];
    for (texts, needs_rectify) in [
        (sides(ROS), false),
        (sides(&format!("%YAML:1.0\n---\n{ROS}")), false),
        (sides(ECHOED), false),
        (sides(INI), false),
        (vec![sides(INI).concat()], false),
        (vec![MIDDLEBURY.to_owned()], false),
        (sides(EUROC), true),
        (vec![KALIBR.to_owned()], true),
    ] {
        for saving in savings {
            let texts: Vec<_> = texts.iter().map(saving).collect();
            let loaded = load(&texts).unwrap();
            let Rig { left, baseline, .. } = loaded.stereo.rig(SIZE, None).unwrap();
            let misses = [
                left.fx - 500.0,
                left.cx - 319.5,
                left.cy - 239.5,
                1e3 * baseline - 100.0,
            ];
            assert!(
                misses.iter().all(|miss| miss.abs() < 1e-3),
                "{misses:?}\n{}",
                texts[0]
            );
            assert_eq!(loaded.needs_rectify, needs_rectify);
        }
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    let one = |text: String| vec![text];
    for (texts, cause) in [
        (one(String::new()), "not a known kind"),
        (one(ROS.replace("TX", "0")), "2 cameras, not 1"),
        (
            sides(&ROS.replace("239.5, 0, 0, 1]", "239.5]")),
            "`camera_matrix` has 6 numbers, not 9",
        ),
        (
            sides(&ROS.replace("image_height", "rows")),
            "`image_height` is missing",
        ),
        (sides(&INI.replace("319.5", "319,5")), "line 12: `319,5`"),
        (
            one(MIDDLEBURY.replace("=100", "=100,5")),
            "`baseline` has 2 numbers",
        ),
        (one(KALIBR.replace("pinhole", "ds")), "camera model `ds`"),
        (
            one(KALIBR.replace("radtan", "fov")),
            "distortion model `fov`",
        ),
        (
            one(KALIBR.replace("[0, 1, 0, 0]", "[0, 2, 0, 0]")),
            "not a rotation",
        ),
        (one(KALIBR.replace("-0.1", "0")), "baseline is missing"),
        (
            vec![sides(ROS).remove(0), sides(EUROC).remove(1)],
            "different kinds",
        ),
    ] {
        let message = load(&texts).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains("caméra"),
            "{message}"
        );
    }
}

#[test]
fn sensor_files_in_the_wrong_order_are_called_swapped() {
    let mut texts = sides(EUROC);
    texts.reverse();
    let refusal = load(&texts).unwrap().stereo.rig(SIZE, None).unwrap_err();
    assert!(refusal.to_string().contains("swapped"), "{refusal}");
}

#[test]
fn eurocs_extrinsics_give_the_rectification_that_was_published_for_it() {
    let Some(folder) = test_data::find("raw/euroc-v101") else {
        return;
    };
    let read = |names: [&str; 2]| {
        read_calibration(&names.map(|n| folder.join(n)))
            .unwrap()
            .stereo
    };
    let ours = read(["mav0/cam0/sensor.yaml", "mav0/cam1/sensor.yaml"]);
    let theirs = read(["left.yaml", "right.yaml"]);
    for (ours, theirs) in [(&ours.left, &theirs.left), (&ours.right, &theirs.right)] {
        assert!(
            ours.r
                .iter()
                .zip(theirs.r)
                .all(|(a, b)| (a - b).abs() < 1e-5),
            "{:?}",
            ours.r
        );
    }
    let [ours, theirs] = [ours, theirs].map(|pair| pair.rig(pair.left.size, None).unwrap());
    assert!((ours.baseline - theirs.baseline).abs() < 1e-5);
    assert!(
        (ours.focal() / theirs.focal() - 1.0).abs() < 0.02,
        "{ours:?}"
    );
}
