//! A folder of images as a part, in which each file is a `CompressedImage`.

use std::path::Path;
use std::sync::Arc;

use super::{Contents, Damage, Fault, Place, Selection};
use crate::files::{self, MAX_BINARY, Sequence};
use crate::messages::{CompressedImage, Header, Message, Time};

const FRAME_IDS: [&str; 2] = ["left_camera_optical", "right_camera_optical"];

/// A message's block is its camera's number, and its row its frame's.
pub(super) struct SequencePart(Arc<Sequence>);

impl Sequence {
    /// Each camera's topic.
    pub(crate) fn topics(&self) -> impl Iterator<Item = String> {
        (self.cameras.iter()).map(|camera| match self.cameras.len() {
            1 => "/image/compressed".to_owned(),
            _ => format!("/{}/image/compressed", camera.name),
        })
    }
}

impl SequencePart {
    pub(super) fn open(folder: &Path) -> Result<Self, Fault> {
        let sequence = Sequence::read(folder).map_err(Fault::File)?.ok_or(Fault::Content(
            "it is not a bag: the folder holds no .mcap or .db3 file. It is no EuRoC or KITTI sequence \
             either, and has no images in left/ and right/",
        ))?;
        Ok(Self(Arc::new(sequence)))
    }

    pub(super) fn contents(&self) -> Contents {
        let mut contents = Contents {
            sequence: Some(self.0.clone()),
            ..Contents::default()
        };
        for (topic, camera) in self.0.topics().zip(&self.0.cameras) {
            contents.add_topic(
                &topic,
                CompressedImage::TYPE,
                "cdr",
                camera.frames.len() as u64,
            );
            (camera.frames.iter()).for_each(|&(stamp, _)| contents.cover((stamp, stamp)));
        }
        contents
    }

    /// `visit` gets each selected message without its picture, so that no file is read twice.
    pub(super) fn list<T>(
        &self,
        selection: &Selection,
        damage: &mut Damage,
        mut visit: impl FnMut(&Arc<str>, u64, Place, &[u8]) -> T,
    ) -> Vec<T> {
        let mut listed = Vec::new();
        for (block, topic) in self.0.topics().enumerate() {
            let (times, topic) = (selection.get(&topic), topic.as_str().into());
            for (row, (stamp, path)) in (0..).zip(&self.0.cameras[block].frames) {
                match times.is_some_and(|times| times.contains(stamp)) {
                    false => {}
                    true if !path.is_file() => damage.skip(path, 1, "the image is missing"),
                    true => {
                        let cdr = message(block, *stamp, &[]);
                        listed.push(visit(&topic, *stamp, Place { block, row }, &cdr));
                    }
                }
            }
        }
        listed
    }

    pub(super) fn fetch(&self, Place { block, row }: Place) -> Result<Vec<u8>, Fault> {
        let (stamp, path) = &self.0.cameras[block].frames[row as usize];
        Ok(message(
            block,
            *stamp,
            &files::read_bytes(path, MAX_BINARY).map_err(Fault::File)?,
        ))
    }
}

fn message(camera: usize, stamp: u64, data: &[u8]) -> Vec<u8> {
    let header = Header {
        stamp: Time::from_nanos(stamp as i64),
        frame_id: FRAME_IDS[camera].to_owned(),
    };
    // A picture's content tells its format.
    CompressedImage {
        header,
        format: "",
        data,
    }
    .to_cdr()
}
