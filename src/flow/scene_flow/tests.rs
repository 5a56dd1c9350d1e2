use super::*;
use crate::camera::{Pinhole, Rig};
use crate::cloud::CloudSettings;
use crate::depth::{DepthConsumer, DepthView};
use crate::flow::tests::texture;
use crate::flow::{Motion, MotionOutputs, MotionSettings};
use crate::gpu::{Device, Frame, Location, testing};
use crate::image::{Image, Size};
use crate::prepare::Grey;

/// A board of 0.6 m before a resting wall at 4 m.
#[derive(Clone, Copy)]
struct World {
    size: Size,
    /// The board's centre at time 0.
    start: [f32; 3],
    velocity: [f32; 3],
}

impl World {
    fn rig(&self) -> Rig {
        let Size { width, height } = self.size;
        let (cx, cy) = (width as f64 / 2.0, height as f64 / 2.0 - 3.0);
        let (size, fx, fy) = (self.size, width as f64, 1.1 * width as f64);
        Rig {
            left: Pinhole {
                size,
                fx,
                fy,
                cx,
                cy,
            },
            baseline: 40.0 / fx,
            disparity_offset: 0.0,
            vertical: false,
        }
    }

    /// Each pixel's grey and depth.
    fn view(&self, time: f32) -> Image<(u8, f32)> {
        let pinhole = crate::depth::InversePinhole::from(self.rig().left);
        let [left, top, z] = [0, 1, 2].map(|axis| self.start[axis] + self.velocity[axis] * time);
        let (wall, board, grain) = (texture(1), texture(2), 0.5 * self.size.width as f32);
        Image::from_fn(self.size, |x, y| {
            let (x, y) = (x as f32, y as f32);
            let [across, down] = pinhole.ray(x, y);
            let (across, down) = (across * z - left, down * z - top);
            match across.abs().max(down.abs()) < 0.3 {
                true => (board(across * grain, down * grain) as u8, z),
                false => (wall(x, y) as u8, 4.0),
            }
        })
    }

    /// The last frame's outputs. `spoil` may change each frame's depth and measured images.
    fn watch(
        &self,
        device: &Device,
        times: &[f32],
        spoil: impl Fn(usize, &mut Image<f32>, &mut Image<u8>),
    ) -> SceneFrame {
        let (mut motion, clouds) = (Motion::default(), CloudSettings::default());
        let wanted = MotionOutputs {
            velocity: true,
            contact: true,
            ..MotionOutputs::default()
        };
        let mut result = SceneFrame::default();
        for (index, &time) in times.iter().enumerate() {
            let view = self.view(time);
            let (grey, mut depth) = (view.map(|p| p.0), view.map(|p| p.1));
            let mut measured = Image::filled(self.size, 1);
            spoil(index, &mut depth, &mut measured);
            motion.request(
                &MotionSettings::default(),
                (f64::from(time) * 1e9) as i64,
                wanted,
            );
            if let Some(gpu) = device.gpu() {
                let [grey, measured] =
                    [grey, measured].map(|image| gpu.buffer_from(image.pixels()).unwrap());
                let view =
                    self.depth_view(gpu.buffer_from(depth.pixels()).unwrap(), measured, grey);
                let mut frame = Frame::new(gpu);
                motion.launch(&mut frame, &view, &clouds).unwrap();
                frame.finish().unwrap();
            } else {
                motion.reference(&self.depth_view(depth, measured, grey), &clouds);
            }
            result = motion.take().scene;
        }
        result
    }

    fn depth_view<L: Location>(
        &self,
        depth: L::Pixels<f32>,
        measured: L::Pixels<u8>,
        pixels: L::Pixels<u8>,
    ) -> DepthView<L> {
        let (size, rig) = (self.size, self.rig());
        DepthView {
            deviation: Some(measured),
            stereo: Some((
                rig,
                Grey {
                    size,
                    pixels,
                    is_rescaled: false,
                },
            )),
            ..DepthView::new(rig.left, depth)
        }
    }
}

const APPROACH: World = World {
    size: Size::new(160, 120),
    start: [0.05, 0.0, 1.5],
    velocity: [0.3, -0.2, -0.75],
};

fn intact(_: usize, _: &mut Image<f32>, _: &mut Image<u8>) {}

#[test]
fn scene_flow_equals_reference() {
    let world = World {
        size: Size::new(37, 21),
        ..APPROACH
    };
    let spoil = |frame: usize, depth: &mut Image<f32>, measured: &mut Image<u8>| {
        let mut random = fastrand::Rng::with_seed(frame as u64);
        for z in depth.pixels_mut() {
            *z *= 1.0 + 0.01 * random.f32();
        }
        depth.pixels_mut()[100..104].copy_from_slice(&[f32::NAN, f32::INFINITY, 0.0, -1.0]);
        measured.pixels_mut()[300..310].fill(0);
    };
    let values = |device: &Device| {
        let frame = world.watch(device, &[0.0, 0.1], spoil);
        let velocity = frame.velocity.unwrap().into_pixels().into_flattened();
        [
            velocity,
            frame.contact.unwrap().map(f32::recip).into_pixels(),
        ]
        .concat()
    };
    let exact = values(&Device::reference());
    assert!(exact.iter().filter(|value| value.abs() > 0.1).count() > 400);
    for (variant, device) in testing::variants() {
        for (ours, theirs) in values(&device).into_iter().zip(&exact) {
            let agree = (ours - theirs).abs() < 2e-3 || ours.is_nan() && theirs.is_nan();
            assert!(agree, "{variant}: {ours} against {theirs}");
        }
    }
}

#[test]
fn velocity_and_contact_follow_the_stamps_however_many_frames_are_dropped() {
    for times in [[0.0, 0.03, 0.06], [0.0, 0.03, 0.15], [0.0, 0.3, 0.6]] {
        let frame = APPROACH.watch(&testing::device(), &times, intact);
        let (velocity, contact) = (frame.velocity.unwrap(), frame.contact.unwrap());
        let (board, wall) = ((92, 55), (15, 100));
        for (ours, truth) in velocity[board].into_iter().zip(APPROACH.velocity) {
            assert!(
                (ours - truth).abs() < 0.04,
                "{times:?}: {:?}",
                velocity[board]
            );
        }
        let truth = 2.0 - times[2];
        assert!(
            (contact[board] / truth - 1.0).abs() < 0.05,
            "{times:?}: {}",
            contact[board]
        );
        assert!(
            velocity[wall].iter().all(|v| v.abs() < 0.05),
            "{:?}",
            velocity[wall]
        );
        assert_eq!(contact[wall], f32::INFINITY);
    }
}

#[test]
fn what_recedes_makes_no_contact() {
    let world = World {
        velocity: [0.0, 0.0, 1.0],
        ..APPROACH
    };
    let frame = world.watch(&testing::device(), &[0.0, 0.05], intact);
    assert!((frame.velocity.unwrap()[(85, 57)][2] - 1.0).abs() < 0.05);
    assert_eq!(frame.contact.unwrap()[(85, 57)], f32::INFINITY);
}

#[test]
fn a_pixel_without_measured_depth_in_either_frame_is_nan() {
    let world = World {
        velocity: [0.0; 3],
        ..APPROACH
    };
    let spoil = |frame: usize, depth: &mut Image<f32>, measured: &mut Image<u8>| {
        depth[(20, 20 + 10 * frame)] = f32::NAN;
        depth[(30, 20 + 10 * frame)] = f32::INFINITY;
        measured[(40, 20 + 10 * frame)] = 0;
    };
    let frame = world.watch(&testing::device(), &[0.0, 0.03], spoil);
    let (velocity, contact) = (frame.velocity.unwrap(), frame.contact.unwrap());
    for (x, y) in [20, 30, 40].into_iter().flat_map(|x| [(x, 20), (x, 30)]) {
        assert!(contact[(x, y)].is_nan() && velocity[(x, y)].iter().all(|v| v.is_nan()));
        assert_eq!(contact[(x + 1, y)], f32::INFINITY);
    }
}

#[test]
fn what_gets_covered_is_nan() {
    let world = World {
        velocity: [1.0, 0.0, 0.0],
        ..APPROACH
    };
    let frame = world.watch(&testing::device(), &[0.0, 0.1], intact);
    let (before, after, contact) = (world.view(0.0), world.view(0.1), frame.contact.unwrap());
    let share_of_nan = |covered: bool| {
        let pixels = (0..world.size.area())
            .filter(|&i| (after.pixels()[i].1 < before.pixels()[i].1) == covered)
            .map(|i| contact.pixels()[i].is_nan());
        pixels.clone().filter(|&nan| nan).count() as f32 / pixels.count() as f32
    };
    let (covered, others) = (share_of_nan(true), share_of_nan(false));
    assert!(covered > 0.95 && others < 0.05, "{covered}, {others}");
}

#[test]
fn a_gap_gives_nothing() {
    let frame = APPROACH.watch(&testing::device(), &[0.0, 0.1, 1.2], intact);
    assert!(frame.velocity.is_none() && frame.contact.is_none());
}
