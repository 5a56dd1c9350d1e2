//! Where a replay's outputs go: the bag, and the folder of pictures and clouds.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::bag::{BagWriter, Record};
use crate::files::{self, OutputFolder};
use crate::image::{Image, Rgb, Size};
use crate::messages::{ImageMessage, Message, Pixel, PointCloud2};
use crate::stream::{Outgoing, Wanted};

/// One frame's outputs, and the input's TF from before it.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) copies: Vec<Record>,
    /// When the frame's first image was recorded.
    pub(super) time: u64,
    pub(super) outputs: Vec<Outgoing>,
}

pub(super) struct Sink {
    pub(super) bag: BagWriter,
    pub(super) namespace: String,
    /// The outputs that go into the bag.
    pub(super) recorded: Wanted,
    pub(super) export: Option<Export>,
}

impl Sink {
    pub(super) fn write(&mut self, batch: Batch) -> anyhow::Result<()> {
        for record in &batch.copies {
            self.bag.write(record)?;
        }
        for message in batch.outputs {
            let output = message.topic;
            let record = Record {
                topic: format!("{}{}", self.namespace, output.name),
                time: batch.time,
                cdr: message.into_cdr(),
            };
            if self.recorded.contains(&output) {
                self.bag.write(&record)?;
            }
            if let Some(export) = &self.export {
                export.save(output.name, output.type_name, &record.cdr)?;
            }
        }
        Ok(())
    }
}

/// Saves each picture and cloud as `<output>/<stamp>.png` or `.ply`.
pub(super) struct Export(PathBuf);

impl Export {
    /// The outputs that are computed for it even if they are not recorded.
    pub(super) const OUTPUTS: [&str; 4] = ["disparity_color", "depth/image_raw", "ir", "points2"];

    pub(super) fn create(folder: &Path, force: bool) -> anyhow::Result<Self> {
        let is_used = folder
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some());
        ensure!(
            force || !is_used,
            "{}: it holds files; pass --force to write over them",
            folder.display()
        );
        drop(OutputFolder::create(folder)?);
        Ok(Self(folder.to_owned()))
    }

    fn save(&self, output: &str, type_name: &str, cdr: &[u8]) -> anyhow::Result<()> {
        let (header, extension, bytes) = match type_name {
            ImageMessage::TYPE => {
                let image = ImageMessage::from_cdr(cdr)?;
                let png = match image.encoding {
                    u8::ENCODING => files::png(&pixels::<u8>(&image)),
                    u16::ENCODING | "mono16" => files::png(&pixels::<u16>(&image)),
                    Rgb::ENCODING => files::png(&pixels::<Rgb>(&image)),
                    _ => return Ok(()),
                };
                (image.header, "png", png?)
            }
            PointCloud2::TYPE => {
                let cloud = PointCloud2::from_cdr(cdr)?;
                let ply = files::ply(cloud.points().context("the cloud is malformed")?);
                (cloud.header, "ply", ply)
            }
            _ => return Ok(()),
        };
        let folder = self.0.join(output.replace('/', "_"));
        let name = format!("{}.{extension}", header.stamp);
        Ok(files::write(&folder.join(name), &bytes)?)
    }
}

/// Of one of our own images, whose rows are packed.
fn pixels<T: Pixel>(image: &ImageMessage) -> Image<T> {
    let size = Size::new(image.width as usize, image.height as usize);
    Image::from_bytes(size, image.data)
}
