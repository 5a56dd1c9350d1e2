use super::*;
use crate::camera::Rig;
use crate::image::Size;
use crate::test_data;

const SIZE: Size = Size::new(640, 480);

const ROS: &str = include_str!("../../../tests/samples/calibration/right.yaml");
const ECHOED: &str = include_str!("../../../tests/samples/calibration/echoed.yaml");
const INI: &str = include_str!("../../../tests/samples/calibration/right.ini");
const MIDDLEBURY: &str = include_str!("../../../tests/samples/calibration/calib.txt");
const EUROC: &str = include_str!("../../../tests/samples/calibration/sensor.yaml");
const KALIBR: &str = include_str!("../../../tests/samples/calibration/camchain.yaml");

/// The left camera's file, and the right one's that it is made from.
fn sides(right: &str) -> Vec<String> {
    let left = right.replace("-50", "0").replace("0.35", "0.25");
    vec![left, right.to_owned()]
}

fn load(texts: &[String]) -> Result<StereoCalibration, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let save = |(index, text)| {
        let path = folder.path().join(format!("caméra {index}.TXT"));
        std::fs::write(&path, text).unwrap();
        path
    };
    read_calibration(
        &texts.iter().enumerate().map(save).collect::<Vec<_>>(),
        SIZE,
    )
}

#[test]
fn every_format_gives_the_same_rig_however_it_is_saved() {
    let savings: [fn(&String) -> String; 4] = [
        String::clone,
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("\n# front camera\n\n{}", text.replace('\n', " \n\n")),
        |text| text.to_uppercase(),
    ];
    for (texts, is_computed) in [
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
            let Rig { left, baseline, .. } = loaded.rig(SIZE, None).unwrap();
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
            assert_eq!(loaded.is_computed, is_computed);
        }
    }
}

#[test]
fn other_programs_files_give_one_rig_however_they_are_saved() {
    let (folder, size) = (tempfile::tempdir().unwrap(), Size::new(672, 376));
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/calibration");
    for name in [
        "opencv.xml",
        "opencv.yml",
        "orb_slam2.yaml",
        "orb_slam3.yaml",
        "SN0.conf",
        "calib_cam_to_cam.txt",
        "imu_chain.yaml",
    ] {
        let text = read_text(&samples.join(name)).unwrap();
        let clean = read_calibration(&[samples.join(name)], size).unwrap();
        assert!(
            (clean.rig(size, None).unwrap().baseline - 0.1).abs() < 1e-4,
            "{name}"
        );
        let commented = match name.ends_with("xml") {
            true => format!("\n<!-- front camera -->\n{text}"),
            false => format!("\n# front camera: 2 lenses\n\n{text}"),
        };
        let savings = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', " \n\n"),
            text.replace(": ", ":\t").replace('=', " = "),
            text.to_uppercase(),
            commented,
        ];
        for saved in savings {
            let path = folder.path().join("saved");
            std::fs::write(&path, &saved).unwrap();
            assert_eq!(read_calibration(&[path], size).unwrap(), clean, "{saved}");
        }
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    let one = |text: String| vec![text];
    for (texts, cause) in [
        (one(String::new()), "not a known kind"),
        (one(ROS.to_owned()), "2 cameras, not 1"),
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
    let refusal = load(&texts).unwrap().rig(SIZE, None).unwrap_err();
    assert!(refusal.to_string().contains("swapped"), "{refusal}");
}

#[test]
#[ignore = "needs the public data sets"]
fn eurocs_extrinsics_give_the_rectification_that_was_published_for_it() {
    let folder = test_data::path("raw/euroc-v101");
    let read = |names: [&str; 2]| {
        read_calibration(&names.map(|n| folder.join(n)), Size::new(752, 480)).unwrap()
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
