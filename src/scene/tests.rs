use nalgebra::{Point2, Point3};

use super::*;

const SIZE: Size = Size::new(240, 180);

fn clean(motion: Motion) -> Scene {
    Scene {
        motion,
        noise: 0.0,
        ..Scene::new(SIZE)
    }
}

fn pixels() -> impl Iterator<Item = (usize, usize)> {
    (0..SIZE.height).flat_map(|y| (0..SIZE.width).map(move |x| (x, y)))
}

/// The mean difference between `first` and `second` at the shifted places.
fn mismatch(
    [first, second]: &[Image<f32>; 2],
    shift: impl Fn((usize, usize)) -> Option<[f32; 2]>,
) -> f32 {
    let differences = Vec::from_iter(pixels().filter_map(|pixel| {
        let [dx, dy] = shift(pixel)?;
        let (left, top) = (dx.floor(), dy.floor());
        let at = |i, j| second.clamped(pixel, (left as isize + i, top as isize + j));
        let row = |j| at(0, j) + (at(1, j) - at(0, j)) * (dx - left);
        Some((row(0) + (row(1) - row(0)) * (dy - top) - first[pixel]).abs())
    }));
    differences.iter().sum::<f32>() / differences.len() as f32
}

#[test]
fn the_images_agree_best_at_the_true_disparity() {
    let scene = clean(Motion::Tour);
    let pair = scene
        .pair(1.0)
        .map(|image| image.map(|rgb| f32::from(rgb[1])));
    let (truth, seen) = (scene.truth(1.0), scene.seen_by_both(1.0));
    let off_by =
        |[dx, dy]: [f32; 2]| mismatch(&pair, |p| seen[p].then(|| [dx - truth.disparity[p], dy]));
    let exact = off_by([0.0; 2]);
    assert!(exact < 3.0, "{exact}");
    for error in [[0.15, 0.0], [-0.15, 0.0], [0.0, 0.15], [0.0, -0.15]] {
        assert!(off_by(error) > exact, "{error:?}");
    }
    let hidden = mismatch(&pair, |p| (!seen[p]).then(|| [-truth.disparity[p], 0.0]));
    assert!(hidden > 4.0 * exact, "{hidden}");
}

#[test]
fn each_thing_moves_by_its_true_flow() {
    let scene = clean(Motion::Tour);
    // The ball rolls out of the light, which changes its brightness but not its hue.
    let hue = |[red, green, _]: Rgb| f32::from(red) / (f32::from(red) + f32::from(green));
    let images = [1.0, 1.05].map(|time| scene.image(Side::Left, time).map(hue));
    let (flow, things) = (scene.flow(1.0, 1.05), scene.truth(1.0).things);
    for thing in [Thing::Floor, Thing::Wall, Thing::Ball, Thing::Robot] {
        let off_by = |error: f32| {
            let counts = |p| flow.visible[p] && things[p] == thing;
            mismatch(&images, |p| {
                counts(p).then(|| flow.shift[p].map(|v| v + error))
            })
        };
        assert!(off_by(0.0) < off_by(0.3).min(off_by(-0.3)), "{thing:?}");
    }
}

#[test]
fn depth_and_pose_put_the_floor_at_height_zero() {
    let scene = Scene::new(SIZE);
    let (truth, pose) = (scene.truth(2.5), scene.camera_pose(2.5));
    let height = |(x, y): (usize, usize)| {
        let pixel = Point2::new(x as f64, y as f64);
        let point: Point3<f64> = scene
            .rig()
            .left
            .unproject(pixel, truth.depth[(x, y)].into());
        (pose * point).z
    };
    let floor = Vec::from_iter(pixels().filter(|&p| truth.things[p] == Thing::Floor));
    assert!(floor.len() > SIZE.area() / 5);
    let rug = 0.004;
    assert!(
        floor
            .iter()
            .all(|&p| (-1e-5..rug + 1e-5).contains(&height(p)))
    );
}

#[test]
fn every_pixel_has_a_disparity_within_the_range() {
    for size in [SIZE, Size::new(128, 36), Size::new(45, 80), Size::new(1, 1)] {
        for motion in [Motion::Tour, Motion::Approach, Motion::Walk] {
            for step in 0..16 {
                let scene = Scene {
                    size,
                    ..clean(motion)
                };
                let depth = scene.truth(f64::from(step) * PERIOD / 16.0).depth;
                let sound = |&z: &f32| (NEAREST..12.0).contains(&z.into());
                assert!(depth.pixels().iter().all(sound), "{size} {motion} {step}");
            }
        }
    }
    assert_eq!(Scene::new(Size::new(640, 480)).disparity_range(), 64);
}

#[test]
fn the_crate_approaches_as_stated() {
    let (scene, middle) = (clean(Motion::Approach), (120, 90));
    for (time, distance) in [(0.0, 4.3), (4.0, 1.3)] {
        let truth = scene.truth(time);
        assert_eq!(truth.things[middle], Thing::Crate);
        assert!((truth.depth[middle] - distance).abs() < 1e-4);
    }
    let travel = scene.flow(1.0, 2.0).travel;
    assert!((travel[middle][2] + 0.75).abs() < 1e-5);
    assert!(travel[(0, 0)].iter().all(|metres| metres.abs() < 1e-6));
}

#[test]
fn the_loop_closes_without_a_jump() {
    for motion in [Motion::Tour, Motion::Approach, Motion::Walk] {
        let shift = clean(motion).flow(PERIOD - 1e-4, PERIOD).shift;
        assert!(shift.pixels().as_flattened().iter().all(|v| v.abs() < 0.05));
    }
}

#[test]
fn noise_is_seeded_and_all_that_changes_in_a_still_scene() {
    let quiet = clean(Motion::Still).image(Side::Left, 0.0);
    assert_eq!(quiet, clean(Motion::Still).image(Side::Left, 3.0));
    let noisy = |seed, time| {
        let (noise, still) = (3.0, clean(Motion::Still));
        Scene {
            noise,
            seed,
            ..still
        }
        .image(Side::Left, time)
    };
    let spread = |a: &Image<Rgb>, b: &Image<Rgb>| {
        let square = |p| (f32::from(a[p][1]) - f32::from(b[p][1])).powi(2);
        (pixels().map(square).sum::<f32>() / SIZE.area() as f32).sqrt()
    };
    let first = noisy(1, 0.0);
    assert_eq!(first, noisy(1, 0.0));
    assert!((spread(&first, &quiet) - 3.0).abs() < 0.1);
    for other in [noisy(2, 0.0), noisy(1, 0.1)] {
        assert!((spread(&first, &other) - 18_f32.sqrt()).abs() < 0.15);
    }
}

#[test]
fn culling_by_tile_hides_nothing() {
    let (scene, time) = (Scene::new(SIZE), 5.0);
    let view = scene.view(Side::Left, time);
    let ray = picture::rays(scene.rig().left);
    let everything = view.sight(&[[0.0; 2]], 1e3);
    let cast = |x, y| everything.cast(ray(x as f32, y as f32)).unwrap().depth;
    assert_eq!(scene.truth(time).depth, Image::from_fn(SIZE, cast));
}
