//! `parallax filter`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use bytemuck::Pod;

use super::parameters::ParameterArgs;
use crate::check::Pipeline;
use crate::cli::usage::UsageError;
use crate::files::{self, Fault, Floats, ImageFormat, OutputFolder, Stored};
use crate::filter::{Filter, FilterOutput, FilterPixel, FilterSettings, Layers};
use crate::gpu::{Device, DeviceSettings};
use crate::image::{Encoding, Image, OwnedImage, RawImage, Rgb};
use crate::nodes::filter::FilterProcessor;
use crate::params::{Rules, parameters};

parameters! {
    struct Settings {}
    nested {
        device: DeviceSettings = "";
        filter: FilterSettings = "";
    }
}

impl Rules for Settings {}

/// Blur or convolve an image, or take a difference of Gaussians.
///
/// Choose with `-p mode:=box`, `dog`, `dog_stack` or `convolve`. The differences of a stack are
/// numbered: OUT `d.png` gives d_1.png, d_2.png and so on.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A grey or colour PNG, JPEG, BMP, PPM or TIFF; `-` reads standard input.
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Its extension gives the format: any of those, or `.pfm` for floats. `-` writes PPM to
    /// standard output.
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    parameters: ParameterArgs,
}

/// The kind of file that OUT names.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Pfm,
    /// Colour, even for a grey image.
    Ppm,
    Other(ImageFormat),
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let mut settings: Settings = args.parameters.resolve::<FilterProcessor, _>()?;
    let format = Format::of(&args.output)?;
    settings.filter.output = format.admit(settings.filter.output)?;
    let image = match is_standard(&args.input) {
        true => files::read_stream(io::stdin(), files::MAX_BINARY)
            .and_then(|bytes| files::decode_image(&bytes))
            .context("standard input")?,
        false => files::read_image(&args.input)?,
    };
    let filter = &mut Filter::new(
        &Device::open_for(&settings.device, Pipeline::Filter)?,
        settings.filter,
    )?;
    // 16 bits are filtered in full, on the scale of 8.
    let scaled = |sample: u16| f32::from(sample) / 257.0;
    let layers = match image.raw().encoding() {
        Encoding::Mono8 => encoded(filter, &pixels::<u8>(&image), format),
        Encoding::Rgb8 => encoded(filter, &pixels::<Rgb>(&image), format),
        Encoding::Mono16 => encoded(filter, &pixels(&image).map(scaled), format),
        _ => encoded(
            filter,
            &pixels(&image).map(|p: [u16; 3]| p.map(scaled)),
            format,
        ),
    }?;
    write(&args.input, &args.output, &layers)
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

fn pixels<T: Pod>(image: &OwnedImage) -> Image<T> {
    Image::from_bytes(image.size(), image.raw().bytes())
}

/// A file's bytes for each layer of the result.
fn encoded<T>(filter: &mut Filter, image: &Image<T>, format: Format) -> anyhow::Result<Vec<Vec<u8>>>
where
    T: FilterPixel<Bytes: Stored, Floats: Floats>,
    for<'a> &'a Image<T::Bytes>: Into<RawImage<'a>>,
{
    let encode = |layer: &Image<T::Bytes>| match format {
        Format::Other(format) => files::encode_image(layer, format),
        _ => files::encode_image(&crate::prepare::to_rgb(layer.into()), ImageFormat::Pnm),
    };
    let frame = filter.process(image)?;
    Ok(match frame.layers {
        Layers::Floats(layers) => layers.iter().map(files::pfm).collect(),
        Layers::Bytes(layers) => layers.iter().map(encode).collect::<Result<_, Fault>>()?,
    })
}

fn write(input: &Path, path: &Path, layers: &[Vec<u8>]) -> anyhow::Result<()> {
    if is_standard(path) {
        let mut stdout = io::stdout();
        let written = stdout
            .write_all(&layers.concat())
            .and_then(|()| stdout.flush());
        return written.context("standard output");
    }
    let name = path.file_name().unwrap_or_default();
    // Each OUT in a folder is a run of its own.
    let command = format!("filter {}", name.display());
    let mut folder = OutputFolder::create(path.parent().unwrap_or(path), &command, [input])?;
    for (number, layer) in (1..).zip(layers) {
        let mut numbered = path.file_stem().unwrap_or_default().to_owned();
        numbered.push(format!("_{number}."));
        numbered.push(path.extension().unwrap_or_default());
        folder.add(if layers.len() == 1 { name } else { &numbered }, layer)?;
    }
    Ok(folder.commit()?)
}

impl Format {
    fn of(path: &Path) -> Result<Self, UsageError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str().unwrap_or_default() {
            _ if is_standard(path) => Self::Ppm,
            "pfm" => Self::Pfm,
            "ppm" => Self::Ppm,
            "pgm" | "pnm" => Self::Other(ImageFormat::Pnm),
            "png" => Self::Other(ImageFormat::Png),
            "jpg" | "jpeg" => Self::Other(ImageFormat::Jpeg),
            "bmp" => Self::Other(ImageFormat::Bmp),
            "tif" | "tiff" => Self::Other(ImageFormat::Tiff),
            _ => {
                return Err(UsageError(format!(
                    "{}: OUT must end in .png, .jpg, .bmp, .ppm, .pgm, .tif or .pfm, or be `-`",
                    path.display()
                )));
            }
        })
    }

    /// The form in which to write a file of this format.
    fn admit(self, output: FilterOutput) -> Result<FilterOutput, UsageError> {
        match (self == Self::Pfm, output) {
            (true, FilterOutput::Auto | FilterOutput::Float) => Ok(FilterOutput::Float),
            (true, _) => Err(UsageError(format!(
                "`output:={output}` is 8 bits, but .pfm holds floats"
            ))),
            (false, FilterOutput::Float) => Err(UsageError(
                "`output:=float` needs an OUT that ends in .pfm".to_owned(),
            )),
            (false, _) => Ok(output),
        }
    }
}
