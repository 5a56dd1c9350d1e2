//! A pair's results as files.

use crate::cli::pictures::Picture;
use crate::files::{self, OutputFolder};
use crate::image::Image;
use crate::stereo::StereoFrame;

/// A disparity map as PFM files hold it.
pub(in crate::cli) fn disparity_pfm(disparity: &Image<f32>) -> Vec<u8> {
    files::pfm(&disparity.map(|value| if value.is_nan() { f32::INFINITY } else { value }))
}

pub(super) fn add_outputs(out: &mut OutputFolder, frame: &StereoFrame) -> anyhow::Result<()> {
    let cloud = |cloud: &crate::cloud::PointCloud| Ok(files::ply(cloud.points()));
    let floats = |image| Ok(files::pfm(image));
    let disparity = frame.disparity.as_ref().map(disparity_pfm);
    let color = frame.disparity_color.as_ref().map(files::png);
    let rectified = |image: &Option<_>| image.as_ref().filter(|_| frame.health.raw).map(files::png);
    let readable = |picture: Picture| files::png(&picture.with_legend());
    for (name, bytes) in [
        ("disparity.pfm", disparity.map(Ok)),
        ("disparity.png", color),
        ("confidence.pfm", frame.confidence.as_ref().map(floats)),
        ("pixel_status.png", frame.status.as_ref().map(files::png)),
        (
            "confidence_color.png",
            frame
                .confidence
                .as_ref()
                .map(Picture::confidence)
                .map(readable),
        ),
        (
            "pixel_status_color.png",
            frame.status.as_ref().map(Picture::status).map(readable),
        ),
        (
            "depth_color.png",
            frame.depth.as_ref().map(Picture::depth).map(readable),
        ),
        ("depth.pfm", frame.depth.as_ref().map(floats)),
        ("depth_error.pfm", frame.depth_error.as_ref().map(floats)),
        ("depth.png", frame.depth_mm.as_ref().map(files::png)),
        (
            "aligned_depth.png",
            frame.aligned_depth.as_ref().map(files::png),
        ),
        ("cloud.ply", frame.cloud.as_ref().map(cloud)),
        ("cloud_sparse.ply", frame.sparse_cloud.as_ref().map(cloud)),
        ("left_rect.png", rectified(&frame.left_rect)),
        ("right_rect.png", rectified(&frame.right_rect)),
    ] {
        if let Some(bytes) = bytes {
            out.add(name, &bytes?)?;
        }
    }
    add_stages(out, frame)
}

fn add_stages(out: &mut OutputFolder, frame: &StereoFrame) -> anyhow::Result<()> {
    if let Some(steps) = &frame.steps {
        let range = frame.searched.clone().count();
        let vertical = frame.rig.is_some_and(|rig| rig.vertical);
        for (number, (name, picture)) in (1..).zip(steps.pictures(range as i32, vertical)) {
            out.add(format!("stage_{number}_{name}.png"), &files::png(&picture)?)?;
        }
        let (first, last) = (*frame.searched.start() as f32, *frame.searched.end() as f32);
        let scaled = |d: f32| (1.0 + 254.0 * (d - first) / (last - first)).round() as u8;
        if let Some(disparity) = &frame.disparity {
            out.add("disparity_8bit.png", &files::png(&disparity.map(scaled))?)?;
        }
    }
    Ok(())
}
