//! Colours from other topics than the left image, and the compressed outputs.

use nalgebra::Isometry3;

use super::frames::named;
use super::topics::{THIRD, THIRD_INFO};
use super::*;
use crate::image::Rgb;
use crate::prepare::to_rgb;

/// The wall in red, from a camera that sees it `shift` pixels further left.
fn red_wall(shift: usize) -> Image<Rgb> {
    wall(shift, 0).map(|grey| [grey, grey / 2, 0])
}

fn show_with(
    node: &mut Node<StereoProcessor>,
    input: &str,
    frame: &str,
    image: &Image<Rgb>,
    later: i64,
) -> Published {
    let stamp = header(node.now.as_nanos() as i64 + 50 * MS + later).stamp;
    node.send(
        input,
        &ImageMessage::new(
            Header {
                stamp,
                ..named(frame)
            },
            image,
        ),
    );
    node.show_wall()
}

#[test]
fn another_cameras_image_paints_the_cloud_only_as_a_third_camera() {
    let (own, seen) = (wall(0, 0)[CENTRE], red_wall(25));
    let mut node = Node::stereo("", RIG);
    assert_eq!(
        centre_point(&show_with(&mut node, COLOR.name, "optical", &seen, 0)).1,
        Some([own; 3])
    );
    let message = node.diagnosis("bad_color");
    assert!(
        message.contains("25 px") && message.contains("`color_image`"),
        "{message}"
    );

    let mut node = Node::stereo("", RIG);
    node.wanted.extend(ALIGNED);
    let mut colour_with = |mend: &dyn Fn(&mut Node<StereoProcessor>), cause: &str| {
        assert_eq!(
            centre_point(&show_with(&mut node, THIRD, "rgb", &seen, 0)).1,
            Some([own; 3])
        );
        assert!(node.diagnosis("bad_color").contains(cause));
        mend(&mut node);
    };
    colour_with(
        &|node| node.send(THIRD_INFO, &CameraInfo::new(named("rgb"), &RIG.left.into())),
        "no camera_info",
    );
    colour_with(
        &|node| node.place("optical", "rgb", Isometry3::translation(0.25, 0.0, 0.0)),
        "TF does not connect",
    );

    node.wait(2000);
    let outputs = show_with(&mut node, THIRD, "rgb", &seen, -14 * MS);
    assert_eq!(centre_point(&outputs).1, Some([own, own / 2, 0]));
    assert_eq!(node.diagnoses(), []);
    let aligned = ImageMessage::from_cdr(&outputs[ALIGNED[0].name]).unwrap();
    assert_eq!(
        (aligned.encoding, aligned.header.frame_id.as_str()),
        ("16UC1", "rgb")
    );
    assert_eq!(
        CameraInfo::from_cdr(&outputs[ALIGNED[1].name])
            .unwrap()
            .header,
        aligned.header
    );
    let millimetres = Image::<u16>::from_bytes(SIZE, aligned.data);
    assert_near(millimetres[(50, 32)].into(), 2000.0);
    assert_eq!(millimetres[(110, 32)], 0);
}

#[test]
fn the_compressed_outputs_hold_the_plain_ones() {
    let outputs = Node::stereo("", RIG).show_wall();
    let plain = |name: &str| {
        ImageMessage::from_cdr(&outputs[name])
            .unwrap()
            .raw()
            .unwrap()
    };
    let depth = CompressedImage::from_cdr(&outputs["depth/image_raw/compressedDepth"]).unwrap();
    assert_eq!(
        (depth.format, &depth.data[12..16]),
        ("16UC1; compressedDepth png", &b"\x89PNG"[..])
    );
    assert!(depth.decompress().unwrap().raw().bytes() == plain("depth/image_raw").bytes());

    let preview = CompressedImage::from_cdr(&outputs["disparity_color/compressed"]).unwrap();
    let [got, expected] = [
        preview.decompress().unwrap().raw(),
        plain("disparity_color"),
    ]
    .map(|image| to_rgb(image)[CENTRE]);
    assert!(
        std::iter::zip(got, expected).all(|(a, b)| a.abs_diff(b) < 8),
        "{got:?} for {expected:?}"
    );
}
