//! `--export`: each picture and cloud as `<output>/<stamp>.png` or `.ply`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::files::{self, OutputFolder};
use crate::image::Rgb;
use crate::messages::{ImageMessage, Message, Pixel, PointCloud2, Time};
use crate::stream::Topic;

pub(super) struct Export {
    folder: OutputFolder,
    /// How many frames have had each stamp.
    frames: HashMap<i64, usize>,
    /// What follows the stamp in the names of the current frame's files.
    suffix: String,
}

impl Export {
    /// The outputs that are computed for it even if they are not recorded.
    pub(super) const OUTPUTS: [&str; 4] = ["disparity_color", "depth/image_raw", "ir", "points2"];

    pub(super) fn create(folder: &Path, force: bool) -> anyhow::Result<Self> {
        ensure!(
            force || !files::is_used(&files::resolve(folder)?),
            "{}: it holds files; pass --force to export among them, in place of an earlier export",
            folder.display()
        );
        Ok(Self {
            folder: OutputFolder::create(folder, "replay", None::<&Path>)?,
            frames: HashMap::new(),
            suffix: String::new(),
        })
    }

    /// Frames that repeat a stamp are numbered from 2.
    pub(super) fn begin_frame(&mut self, stamp: Time) {
        let count = self.frames.entry(stamp.nanos()).or_default();
        *count += 1;
        self.suffix = match count {
            1 => String::new(),
            _ => format!("_{count}"),
        };
    }

    pub(super) fn save(&mut self, output: Topic, cdr: &[u8]) -> anyhow::Result<()> {
        let (header, extension, bytes) = match output.type_name {
            ImageMessage::TYPE => {
                let image = ImageMessage::from_cdr(cdr)?;
                let png = match image.encoding {
                    u8::ENCODING => files::png(&image.own_pixels::<u8>()),
                    u16::ENCODING | "mono16" => files::png(&image.own_pixels::<u16>()),
                    Rgb::ENCODING => files::png(&image.own_pixels::<Rgb>()),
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
        let folder = output.name.replace('/', "_");
        let name = format!("{folder}/{}{}.{extension}", header.stamp, self.suffix);
        Ok(self.folder.add(name, &bytes)?)
    }

    pub(super) fn finish(self) -> anyhow::Result<()> {
        Ok(self.folder.commit()?)
    }
}
