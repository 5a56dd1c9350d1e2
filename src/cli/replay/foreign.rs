//! Recordings whose images have to be converted first.

use anyhow::{Context, bail};

use super::plan::Plan;
use super::source::{Source, has_images};
use crate::bag::{Bag, Contents};
use crate::messages::{CompressedImage, Message};
use crate::stream::convert::DECODE_VIDEO;

/// Parts of the names of the types that carry video.
const VIDEO: [&str; 4] = ["ffmpegpacket", "compressedvideo", "h264", "theora"];

/// Fails if the bag has no images, and its types tell why.
pub(super) fn check_types(contents: &Contents) -> anyhow::Result<()> {
    if has_images(contents) {
        return Ok(());
    }
    for (name, topic) in contents.topics.iter().filter(|(_, topic)| topic.count > 0) {
        let type_name = &topic.type_name;
        if VIDEO
            .iter()
            .any(|part| type_name.to_lowercase().contains(part))
        {
            bail!("{name} is H.264 or other video ({type_name}), not pictures; {DECODE_VIDEO}");
        }
        if type_name.ends_with(" as ros1") {
            bail!(
                "{name} holds ROS 1 messages; convert the .bag file that this MCAP was made from, with \
                 `rosbags-convert --src OLD.bag --dst NEW` (`pip install rosbags`)"
            );
        }
    }
    Ok(())
}

/// Fails if the first image is a packet of video, which shares its type with pictures.
pub(super) fn check_first_image(bag: &mut Bag, plan: &Plan, source: &Source) -> anyhow::Result<()> {
    let lead = &source.frames[0];
    let first = plan
        .cues
        .iter()
        .map(|cue| &cue.entry)
        .find(|entry| *entry.topic == *lead);
    for record in bag.fetch(first.filter(|_| source.is_compressed).into_iter()) {
        if let Ok(image) = CompressedImage::from_cdr(&record?.cdr) {
            image.check_is_picture().context(lead.clone())?;
        }
    }
    Ok(())
}
