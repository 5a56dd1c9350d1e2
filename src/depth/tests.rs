use super::*;
use crate::camera::Pinhole;
use crate::cloud::{CloudSettings, PointCloud};
use crate::gpu::{Device, Frame, testing};
use crate::image::{Image, Size};

const ALL: [bool; 3] = [true; 3];

#[derive(Debug, Default, PartialEq)]
struct Projected {
    depth_mm: Option<Image<u16>>,
    cloud: Option<PointCloud>,
    sparse_cloud: Option<PointCloud>,
}

struct View {
    table: Option<Image<[f32; 2]>>,
    depth: Image<f32>,
    measured: Image<u8>,
    color: Image<[u8; 4]>,
}

impl View {
    fn new(size: Size, depth: impl FnMut(usize, usize) -> f32) -> Self {
        Self {
            table: None,
            depth: Image::from_fn(size, depth),
            measured: Image::filled(size, 1),
            color: Image::from_fn(size, |x, y| [x as u8, y as u8, 200, 0]),
        }
    }

    fn project(&self, device: &Device, settings: &CloudSettings) -> Projected {
        let mut projections = Projections::default();
        self.project_with(&mut projections, device, settings, ALL)
    }

    fn project_with(
        &self,
        projections: &mut Projections,
        device: &Device,
        settings: &CloudSettings,
        wanted: [bool; 3],
    ) -> Projected {
        let size = self.depth.size();
        let pinhole = Pinhole {
            size,
            fx: 100.0,
            fy: 50.0,
            cx: 2.0,
            cy: 1.0,
        };
        let color = Some(&self.color).filter(|_| settings.use_color);
        let consumers = projections.consumers(wanted);
        if let Some(gpu) = device.gpu() {
            let table = self.table.as_ref();
            let table = table.map(|table| gpu.buffer_from(table.pixels()).unwrap());
            let view = DepthView {
                rays: table,
                deviation: Some(gpu.buffer_from(self.measured.pixels()).unwrap()),
                color: color.map(|color| gpu.buffer_from(color.pixels()).unwrap()),
                ..DepthView::new(pinhole, gpu.buffer_from(self.depth.pixels()).unwrap())
            };
            let mut frame = Frame::new(gpu);
            for consumer in consumers {
                consumer.launch(&mut frame, &view, settings).unwrap();
            }
            frame.finish().unwrap();
        } else {
            let table = self.table.clone();
            let view = DepthView {
                rays: table,
                deviation: Some(self.measured.clone()),
                color: color.cloned(),
                ..DepthView::new(pinhole, self.depth.clone())
            };
            for consumer in consumers {
                consumer.reference(&view, settings);
            }
        }
        let mut made = Projected::default();
        (made.depth_mm, made.cloud, made.sparse_cloud) = projections.take();
        made
    }

    fn sparse(&self, settings: &CloudSettings) -> Vec<[f32; 3]> {
        let cloud = self.project(&testing::device(), settings).sparse_cloud;
        cloud.unwrap().points().map(|point| point.0).collect()
    }
}

fn settings(change: impl FnOnce(&mut CloudSettings)) -> CloudSettings {
    let mut settings = CloudSettings::default();
    change(&mut settings);
    settings
}

#[test]
fn projection_equals_reference() {
    let mut random = fastrand::Rng::with_seed(1);
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -1.0, 70.0];
    let mut cases = Vec::new();
    for (index, (width, height)) in [(37, 19), (1, 1), (70, 3), (5, 9)].into_iter().enumerate() {
        let size = Size::new(width, height);
        let mut view = View::new(size, |x, y| match random.usize(..60) {
            rare @ ..6 => odd[rare],
            _ => 4.0 - ((x / 3 + y / 5) % 3) as f32 + 0.07 * random.f32(),
        });
        view.measured = Image::from_fn(size, |_, _| random.u8(..20));
        if index == 2 {
            let table = Image::from_fn(size, |_, _| [random.f32() - 0.5, random.f32()]);
            view.table = Some(table);
        }
        let settings = settings(|settings| {
            settings.sparse_stride = [4, 3, 1, 64][index];
            settings.use_color = index != 3;
            settings.cloud_filled = index == 3;
        });
        cases.push((
            view.project(&Device::reference(), &settings),
            view,
            settings,
        ));
    }
    for (variant, device) in testing::variants() {
        let mut projections = Projections::default();
        for (exact, view, settings) in &cases {
            let frame = view.project_with(&mut projections, &device, settings, ALL);
            assert_eq!(&frame, exact, "{variant}");
        }
    }
}

#[test]
fn all_four_layouts_hold_the_pinholes_points() {
    let view = View::new(Size::new(5, 3), |x, _| if x == 0 { f32::NAN } else { 2.0 });
    for (color, packed, step, rgb) in [
        (true, false, 32, Some(16)),
        (true, true, 16, Some(12)),
        (false, false, 16, None),
        (false, true, 12, None),
    ] {
        let settings = settings(|s| (s.use_color, s.avoid_point_cloud_padding) = (color, packed));
        let cloud = view.project(&testing::device(), &settings).cloud.unwrap();
        let expected = |position: [f32; 3], color: [u8; 4]| {
            let mut bytes = position.map(f32::to_le_bytes).concat();
            bytes.resize(step, 0);
            rgb.inspect(|&at| bytes[at..at + 4].copy_from_slice(&color));
            bytes
        };
        let data = cloud.data();
        assert_eq!(data.len(), 15 * step);
        assert_eq!(data[..step], expected([f32::NAN; 3], [0, 0, 200, 0]));
        assert_eq!(
            data[14 * step..],
            expected([0.04, 0.04, 2.0], [4, 2, 200, 0])
        );
        assert_eq!(
            cloud.points().last().unwrap().1,
            color.then_some([200, 2, 4])
        );
    }
}

#[test]
fn millimetres_round_and_never_wrap() {
    let depths = [
        1.2344,
        1.2346,
        65.535,
        65.6,
        f32::INFINITY,
        -f32::INFINITY,
        f32::NAN,
        -2.0,
    ];
    let view = View::new(Size::new(8, 1), |x, _| depths[x]);
    let frame = view.project(&testing::device(), &CloudSettings::default());
    assert_eq!(
        frame.depth_mm.unwrap().pixels(),
        [1234, 1235, 65535, 0, 0, 0, 0, 0]
    );
}

#[test]
fn filled_pixels_give_points_only_on_request_and_never_sparse_ones() {
    let mut view = View::new(Size::new(8, 8), |_, _| 2.0);
    view.measured = Image::filled(view.depth.size(), 0);
    for (filled, points) in [(false, 0), (true, 64)] {
        let frame = view.project(&testing::device(), &settings(|s| s.cloud_filled = filled));
        let cloud = frame.cloud.unwrap();
        assert_eq!(cloud.points().filter(|p| p.0[2] == 2.0).count(), points);
        assert_eq!(frame.sparse_cloud.unwrap().size(), Size::new(0, 1));
    }
}

#[test]
fn a_thin_pole_shows_wherever_it_stands_without_its_flying_pixels() {
    for (stride, left) in (0..=20).flat_map(|left| [(4, left), (8, left)]) {
        // Both outer columns of the pole mix with the wall, and one pixel is plain wrong.
        let view = View::new(Size::new(24, 16), |x, y| match x.wrapping_sub(left) {
            0 | 3 => 2.5,
            1 | 2 => 2.0,
            _ if (x, y) == (12, 8) => 0.5,
            _ => 3.0,
        });
        let points = view.sparse(&settings(|s| s.sparse_stride = stride));
        assert_eq!(points.iter().filter(|p| p[2] == 2.0).count(), 16 / stride);
        assert!(points.iter().all(|p| p[2] == 2.0 || p[2] == 3.0));
    }
}

#[test]
fn a_full_720p_view_thins_to_under_a_megabyte_and_is_not_pulled_closer() {
    let mut random = fastrand::Rng::with_seed(2);
    let view = View::new(Size::new(1280, 720), |_, _| 2.98 + 0.04 * random.f32());
    let frame = view.project(&testing::device(), &CloudSettings::default());
    let cloud = frame.sparse_cloud.unwrap();
    assert_eq!((cloud.size().width, cloud.data().len()), (57_600, 921_600));
    let mean = cloud.points().map(|p| f64::from(p.0[2])).sum::<f64>() / 57_600.0;
    assert!((mean - 3.0).abs() < 0.001, "{mean}");
}

#[test]
fn each_occupied_voxel_keeps_its_first_point() {
    let view = View::new(Size::new(40, 30), |x, _| 2.0 + 0.01 * x as f32);
    let mut expected = view.sparse(&settings(|s| s.sparse_stride = 1));
    let mut seen = std::collections::BTreeSet::new();
    expected.retain(|point| seen.insert(point.map(|axis| (axis * 4.0).floor() as i32)));
    let thinned = view.sparse(&settings(|s| (s.sparse_stride, s.sparse_voxel) = (1, 0.25)));
    assert!((20..100).contains(&thinned.len()), "{}", thinned.len());
    assert_eq!(thinned, expected);
}

#[test]
fn unwanted_outputs_take_no_memory_and_wanted_ones_keep_theirs() {
    let (device, view) = (testing::device(), View::new(Size::new(8, 8), |_, _| 2.0));
    let (mut projections, settings) = (Projections::default(), CloudSettings::default());
    let mut project = |wanted| view.project_with(&mut projections, &device, &settings, wanted);
    assert_eq!(project([false; 3]), Projected::default());
    assert_eq!(device.memory_in_use(), 0);
    let first = project(ALL);
    let before = device.gpu().unwrap().allocations();
    assert_eq!(project(ALL), first);
    let inputs = 3;
    assert_eq!(device.gpu().unwrap().allocations(), before + inputs);
}

#[test]
fn a_dropped_output_lends_its_memory_to_the_next() {
    let (device, view) = (testing::device(), View::new(Size::new(8, 8), |_, _| 2.0));
    let (mut projections, settings) = (Projections::default(), CloudSettings::default());
    let mut project = || view.project_with(&mut projections, &device, &settings, ALL);
    let addresses = |frame: &Projected| {
        let [depth_mm, cloud] = [
            bytemuck::cast_slice(frame.depth_mm.as_ref().unwrap().pixels()),
            frame.cloud.as_ref().unwrap().data(),
        ];
        [depth_mm.as_ptr(), cloud.as_ptr()]
    };
    let first = addresses(&project());
    // Memory that had gone back to the allocator would be taken here.
    let _others = [128, 480 + 32 * 65].map(|bytes| vec![1_u8; bytes]);
    assert_eq!(addresses(&project()), first);
}
