//! Diagnoses of the stream and the settings, each followed to the right depth.

use super::frames::named;
use super::*;

/// A camera, and what is wrong with it.
#[derive(Clone, Default)]
struct Camera {
    /// Nothing is sent on this input.
    silent: &'static str,
    skew: i64,
    is_frozen: bool,
    is_unnamed: bool,
    is_covered: bool,
    loses_images: bool,
    /// Its colour image comes with this many milliseconds added to its stamp.
    color_lag: Option<i64>,
}

impl Camera {
    /// Five seconds of it. Returns the last frame's outputs, and the diagnoses.
    fn run(&self, assignments: &str) -> (Published, Vec<Diagnosis>) {
        let mut node = Node::<StereoProcessor>::new(&format!("device:=reference {assignments}"));
        node.wanted = Wanted::from([DEPTH, POINTS]);
        let color = node.input(COLOR.name);
        node.synchroniser
            .set_publishers(color, self.color_lag.iter().count());
        let frame = if self.is_unnamed { "" } else { "optical" };
        let at = |stamp| Header {
            stamp: header(stamp).stamp,
            ..named(frame)
        };
        let StereoCalibration { left, right, .. } = RIG.into();
        for (input, camera) in INFOS
            .into_iter()
            .zip([left, right])
            .filter(|(input, _)| *input != self.silent)
        {
            node.send(input, &CameraInfo::new(at(-1), &camera));
        }
        let pair = [0, SHIFT]
            .map(|shift| wall(shift, 0).map(|grey| if self.is_covered { 9 } else { grey }));
        let mut outputs = Published::new();
        for number in 0..20 {
            node.wait(250);
            let stamp = if self.is_frozen { 0 } else { number * 250 * MS };
            if let Some(lag) = self.color_lag {
                node.send(
                    COLOR.name,
                    &ImageMessage::new(at(stamp + lag * MS), &pair[0]),
                );
            }
            for (side, input) in ["left/image_rect", "right/image_rect"]
                .into_iter()
                .enumerate()
            {
                if input != self.silent && !(self.loses_images && side == 1 && number % 2 == 0) {
                    node.send(
                        input,
                        &ImageMessage::new(at(stamp + side as i64 * self.skew), &pair[side]),
                    );
                }
            }
            outputs = node.outputs();
            node.diagnoses();
        }
        (outputs, node.diagnoses())
    }
}

#[test]
fn each_advice_leads_to_the_right_depth_and_no_diagnosis() {
    let sound = Camera::default;
    let skewed = |ms| Camera {
        skew: ms * MS,
        ..sound()
    };
    let unnamed = Camera {
        is_unnamed: true,
        ..sound()
    };
    let tolerant = "approximate_sync:=true approximate_sync_tolerance_seconds:=0.006";
    // The key, words of its advice, and the camera with its parameters before and after.
    #[rustfmt::skip]
    let cases = [
        ("no_input", "start the driver", (Camera { silent: "right/image_rect", ..sound() }, ""), (sound(), "")),
        ("no_calibration", "start the driver", (Camera { silent: INFOS[1], ..sound() }, ""), (sound(), "")),
        ("unpaired", "tolerance_seconds:=0.006", (skewed(3), ""), (skewed(3), tolerant)),
        ("large_skew", "trigger the cameras together", (skewed(20), "approximate_sync:=true"), (sound(), "approximate_sync:=true")),
        ("stamps_frozen", "stamp each image", (Camera { is_frozen: true, ..sound() }, ""), (sound(), "")),
        ("images_lost", "run at one rate", (Camera { loses_images: true, ..sound() }, ""), (sound(), "")),
        ("input_out_of_step", "check its stamps", (Camera { color_lag: Some(30), ..sound() }, ""), (Camera { color_lag: Some(0), ..sound() }, "")),
        ("no_frame_id", "set `frame_id`", (unnamed.clone(), ""), (unnamed, "frame_id:=eye")),
        ("no_depth", "check lenses", (Camera { is_covered: true, ..sound() }, ""), (sound(), "")),
        ("no_depth", "raise `max_depth`", (sound(), "max_depth:=1"), (sound(), "max_depth:=3")),
    ];
    for (code, advice, (faulty, before), (mended, after)) in cases {
        let (_, found) = faulty.run(before);
        assert!(
            found
                .iter()
                .any(|d| d.code == code && d.message.contains(advice)),
            "{code}: {found:?}"
        );
        let (outputs, found) = mended.run(after);
        assert_eq!(found, [], "{code}");
        assert_near(depth(&outputs)[CENTRE], 2.0);
    }
}
