//! Point clouds in the Stanford polygon format.

use crate::image::Rgb;

/// The bytes of a binary PLY file with those of `points` that are finite. It has colours if all
/// of them do.
pub(crate) fn ply(points: impl IntoIterator<Item = ([f32; 3], Option<Rgb>)>) -> Vec<u8> {
    let points: Vec<_> = points
        .into_iter()
        .filter(|(position, _)| position.iter().all(|value| value.is_finite()))
        .collect();
    let colored = points.iter().all(|(_, color)| color.is_some());
    let mut header = format!(
        "ply\nformat binary_little_endian 1.0\n\
         comment metres; x right, y down, z forward\nelement vertex {}\n\
         property float x\nproperty float y\nproperty float z\n",
        points.len()
    );
    if colored {
        header += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    }
    let mut file = (header + "end_header\n").into_bytes();
    for (position, color) in points {
        file.extend(position.map(f32::to_le_bytes).as_flattened());
        file.extend(color.filter(|_| colored).iter().flatten());
    }
    file
}
