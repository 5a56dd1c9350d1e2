//! Point clouds, as stereo and time of flight both give them.

mod point_cloud;
mod settings;

pub(crate) use point_cloud::{HEADROOM, Point};
pub use point_cloud::{Layout, PointCloud};
pub use settings::CloudSettings;
