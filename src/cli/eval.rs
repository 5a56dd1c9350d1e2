//! `parallax eval`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::parameters::{NodeKind, ParameterArgs};
use super::stereo::disparity_pfm;
use crate::files::{self, IndexEntry, OutputFolder};
use crate::gpu::Device;
use crate::image::Image;
use crate::nodes::stereo::{StereoNodeSettings, StereoProcessor};
use crate::params::{Table, Value};
use crate::stereo::accuracy::Accuracy;
use crate::stereo::{Outputs, Stereo, StereoInput, StereoSettings};

/// Score the matcher on scenes with true disparity.
///
/// The index is a table with the columns scene, set, left, right, truth, truth_scale and
/// max_disparity, and paths relative to itself. Each scene is searched to its max_disparity unless
/// `disparity_range` is given.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The index of scenes.
    #[arg(value_name = "INDEX.tsv")]
    index: PathBuf,
    /// Also write each scene's disparity there, as SCENE.pfm.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let kind = NodeKind::of::<StereoProcessor>();
    let overrides = args.parameters.overrides::<StereoNodeSettings>(kind)?;
    let (device, settings) = StereoNodeSettings::resolve(&overrides)?.into_pipeline();
    let scenes = files::read_index(&args.index)?;
    let inputs = scenes.iter().flat_map(|s| [&s.left, &s.right, &s.truth]);
    let create = |folder| OutputFolder::create(folder, "eval", inputs);
    let mut out = args.out.as_deref().map(create).transpose()?;
    let device = Device::open(&device)?;

    let mut scores = Vec::new();
    for scene in &scenes {
        let mut overrides = overrides.clone();
        let range = Value::Real(16.0 * (scene.max_disparity / 16.0).ceil());
        overrides
            .entry("disparity_range".to_owned())
            .or_insert(range);
        let score = StereoSettings::resolve(&overrides).map_err(Into::into);
        let score = score.and_then(|ranged| {
            let mut settings = settings.clone();
            settings.disparity_range = ranged.disparity_range;
            self::score(&device, settings, scene, out.as_mut())
        });
        scores.push(score.with_context(|| format!("scene {}", scene.scene))?);
    }
    out.map(OutputFolder::commit).transpose()?;
    Ok(std::io::stdout().write_all(table(&scenes, &scores).as_bytes())?)
}

fn score(
    device: &Device,
    settings: StereoSettings,
    scene: &IndexEntry,
    out: Option<&mut OutputFolder>,
) -> anyhow::Result<Accuracy> {
    let left = files::read_image(&scene.left)?;
    let right = files::read_image(&scene.right)?;
    let (truth, factor) = (scene.read_truth()?, settings.prepare.downsample);
    ensure!(
        truth.size() == left.size(),
        "the truth is {}, but the left image is {}",
        truth.size(),
        left.size()
    );
    let frame = Stereo::new(device, settings)?
        .process(StereoInput::new(&left, &right), Outputs::DISPARITY)?;
    let matched = frame.disparity.expect("it was wanted");
    let full_size = |x, y| factor as f32 * matched.clamped((x / factor, y / factor), (0, 0));
    let disparity = Image::from_fn(truth.size(), full_size);
    if let Some(out) = out {
        out.add(format!("{}.pfm", scene.scene), &disparity_pfm(&disparity))?;
    }
    Accuracy::of(&disparity, &truth).context("the truth has no known pixel")
}

/// A line for each scene, then for each set's mean, then for the mean of all scenes.
fn table(scenes: &[IndexEntry], scores: &[Accuracy]) -> String {
    let scored = || scenes.iter().zip(scores.iter().copied());
    let mut rows: Vec<_> = scored()
        .map(|(scene, score)| (scene.scene.clone(), score))
        .collect();
    for (i, IndexEntry { set, .. }) in scenes.iter().enumerate() {
        if scenes[..i].iter().all(|earlier| earlier.set != *set) {
            let members: Vec<_> = scored()
                .filter(|(scene, _)| scene.set == *set)
                .map(|(_, score)| score)
                .collect();
            rows.push((format!("mean:{set}"), Accuracy::mean(&members)));
        }
    }
    rows.push(("mean:all".to_owned(), Accuracy::mean(scores)));
    let width = rows
        .iter()
        .map(|(label, _)| label.chars().count())
        .max()
        .unwrap_or(0);
    let header = format!(
        "{:<width$}{:>12}{:>12}{:>12}\n",
        "scene", "bad2_dense", "density", "bad2_valid"
    );
    let lines = rows.iter().map(|(label, s)| {
        format!(
            "{label:<width$}{:>12.2}{:>12.2}{:>12.2}\n",
            s.bad2_dense, s.density, s.bad2_valid
        )
    });
    std::iter::once(header).chain(lines).collect()
}
