//! ROS 2 messages as plain structs, and their CDR encoding. Bulk data is borrowed, not copied.

mod header;
mod own;
mod scan;
mod schema;
mod sensor;
mod transform;

use re_cdr::{BigEndian, CdrSerializer, LittleEndian};
use serde::{Deserialize, Serialize};

pub(crate) use header::{Header, Time};
pub(crate) use own::{FrameStats, TofCalibration, TofPacket};
pub(crate) use scan::LaserScan;
pub(crate) use schema::schema;
pub(crate) use sensor::{
    CameraInfo, CompressedImage, DisparityImage, ImageMessage, Pixel, PointCloud2, PointField,
    RegionOfInterest,
};
pub(crate) use transform::{TfMessage, TransformStamped};

/// Why bytes are not the message that they should be.
#[derive(Debug, thiserror::Error)]
pub(crate) enum MessageError {
    #[error("not in the CDR encoding")]
    Encapsulation,
    #[error("not a whole {type_name}: {source}")]
    Body {
        type_name: &'static str,
        source: re_cdr::Error,
    },
}

/// A struct whose fields are those of a ROS message, in order.
pub(crate) trait Message: Serialize + Sized {
    /// As in `sensor_msgs/msg/Image`.
    const TYPE: &'static str;

    /// The bytes of its pixels or points, for which room is made once.
    fn bulk(&self) -> usize {
        0
    }

    /// Little-endian CDR with its encapsulation header, as DDS and bags carry it.
    fn to_cdr(&self) -> Vec<u8> {
        let mut cdr = Vec::new();
        self.write_cdr(&mut cdr);
        cdr
    }

    /// [`to_cdr`](Self::to_cdr) into an empty vector, which may have the room already.
    fn write_cdr(&self, cdr: &mut Vec<u8>) {
        const OTHER_FIELDS: usize = 1024;
        cdr.reserve_exact(self.bulk() + OTHER_FIELDS);
        cdr.extend([0, 1, 0, 0]);
        self.serialize(&mut CdrSerializer::<LittleEndian>::new(cdr))
            .expect("messages hold only types that CDR has");
    }

    /// Reads either byte order. What follows the last field is ignored, so [`Header`] reads the
    /// start of any stamped message.
    fn from_cdr<'a>(cdr: &'a [u8]) -> Result<Self, MessageError>
    where
        Self: Deserialize<'a>,
    {
        let decoded = match cdr {
            [0, 0, _, _, body @ ..] => re_cdr::from_bytes::<Self, BigEndian>(body),
            [0, 1, _, _, body @ ..] => re_cdr::from_bytes::<Self, LittleEndian>(body),
            _ => return Err(MessageError::Encapsulation),
        };
        decoded
            .map(|(message, _)| message)
            .map_err(|source| MessageError::Body {
                type_name: Self::TYPE,
                source,
            })
    }
}

#[cfg(test)]
mod tests;
