//! Launches `kernels/stereo/refinement`: from the matches to the outputs.

mod level;

use level::{Layout, Level, VECTOR};

use super::fill_holes;
use super::planes::{self, Planes, filled};
use super::write_outputs::Targets;
use crate::gpu::{
    Buffer, Footprint, Frame, Gpu, Grid, Profile, Program, Result, Source, args, source,
};
use crate::image::Size;
use crate::stereo::network::{Block, Decoder, LEVELS, Layer, Network, Row};
use crate::stereo::plan::{Plan, Shape};
use crate::stereo::{Fill, Preset};

const SOURCE: Source = source!(
    "lanes.cl",
    "stereo/common.cl",
    "stereo/byte_vectors.cl",
    "stereo/mean_features.cl",
    "stereo/refinement/doubt_regions.cl",
    "stereo/refinement/levels.cl",
    "stereo/refinement/layers.cl",
    "stereo/refinement/choice.cl",
    "stereo/refinement/evidence.cl",
    "stereo/refinement/convolve.cl",
    "stereo/refinement/encode.cl",
    "stereo/refinement/propose.cl",
    "stereo/refinement/judge.cl",
    "stereo/refinement/decide.cl",
    "stereo/write_outputs.cl",
    "stereo/refinement/upsample.cl"
);
/// Neighbouring work-items of `convolve` that use the same weights.
const BATCH: usize = 64;
/// For a product of two words, on a GPU that has no instruction for it.
const INSTRUCTIONS: usize = 8;

pub(super) struct Refinement {
    network: &'static Network,
    program: Program,
    weights: Buffer<Row>,
    levels: Vec<Level>,
    /// These three are for the cells of level 0.
    subpixels: Buffer<i16>,
    steps: Buffer<i16>,
    verdicts: Buffer<i32>,
    /// A plane for the user's `fill`, where that is not the background's.
    refilled: Buffer<i16>,
    /// The cells that a group of `to_pixels` takes, and its work-items.
    tile: Size,
    tile_group: usize,
    /// The cells that a work-item of `convolve` takes.
    span: usize,
}

/// One frame's launches.
struct Pass<'a, 'f> {
    own: &'a Refinement,
    frame: &'a mut Frame<'f>,
    p: &'a Planes,
    pair: &'a [Buffer<u8>; 2],
    /// For each level, which of its activations were written last.
    current: [usize; LEVELS],
}

fn layouts(shape: &Shape, network: &Network) -> [Layout; LEVELS] {
    std::array::from_fn(|level| Layout::new(shape.grid(), level, network.words(level)))
}

impl Refinement {
    pub(super) fn footprint(shape: &Shape, preset: Preset) -> Footprint {
        let network = Network::of(preset);
        let layouts = layouts(shape, network);
        let levels: usize = layouts.map(Layout::bytes).iter().sum();
        Footprint {
            device: levels + 10 * layouts[0].plane() + size_of_val(&network.rows[..]),
            transferred: 0,
            largest: layouts[0].plane() * layouts[0].cell_bytes(),
        }
    }

    pub(super) fn new(gpu: &Gpu, p: &Planes, preset: Preset) -> Result<Self> {
        let (network, lanes) = (Network::of(preset), gpu.lanes(VECTOR));
        let run = match gpu.profile() {
            Profile::Cpu => 1,
            _ if gpu.info().is_nvidia() => 4,
            _ if gpu.info().is_v3d() => 1,
            _ => 2,
        };
        let tile = match gpu.profile() {
            Profile::Cpu => Size::new(256, 1),
            _ => Size::new(32, 4),
        };
        let defines = planes::defines(&p.shape)
            .with("TILE_WIDTH", tile.width)
            .with("TILE_HEIGHT", tile.height)
            .with("LANES", lanes)
            .with("RUN", run)
            .with("BATCH", BATCH)
            .flag("FEW_REGISTERS", gpu.info().is_v3d())
            .flag("LEAN", network.is_lean);
        let layouts = layouts(&p.shape, network);
        let program = gpu.program(SOURCE, &defines)?;
        let tile_group = match gpu.profile() {
            Profile::Cpu => 1,
            _ => program.max_group("to_pixels")?.min(tile.area()),
        };
        Ok(Self {
            network,
            program,
            weights: gpu.buffer_from(&network.rows)?,
            levels: layouts
                .into_iter()
                .map(|layout| Level::new(gpu, layout))
                .collect::<Result<_>>()?,
            subpixels: filled(gpu, layouts[0].plane(), 0)?,
            steps: filled(gpu, layouts[0].plane(), 0)?,
            verdicts: filled(gpu, layouts[0].plane(), 0)?,
            refilled: filled(gpu, p.filled.len(), 0)?,
            tile,
            tile_group,
            span: run * lanes,
        })
    }

    pub(super) fn launch(
        &self,
        frame: &mut Frame,
        p: &Planes,
        plan: &Plan,
        pair: &[Buffer<u8>; 2],
        targets: Targets<'_>,
    ) {
        let Network {
            encoders,
            decoders,
            upsample,
            ..
        } = self.network;
        let mut pass = Pass {
            own: self,
            frame,
            p,
            pair,
            current: [0; LEVELS],
        };
        pass.encode_matches(&encoders[0]);
        for (level, block) in encoders.iter().enumerate().skip(1) {
            pass.encode_level(level, block);
        }
        // The network always starts from the background's fill. Another one replaces its guesses.
        let refilled = (plan.fill != Fill::Background).then_some(&self.refilled);
        if let Some(refilled) = refilled {
            fill_holes::launch(pass.frame, p, plan, plan.fill, refilled);
        }
        pass.doubt_regions();
        for (number, decoder) in (1..).zip(decoders) {
            pass.propose(decoder);
            pass.decide(decoder, number == decoders.len(), refilled);
        }
        pass.upsample(*upsample, targets);
    }
}

impl<'a> Pass<'a, '_> {
    /// A level, its latest activations and its other ones.
    fn level(&self, number: usize) -> (&'a Level, &'a Buffer<i32>, &'a Buffer<i32>) {
        let (level, current) = (&self.own.levels[number], self.current[number]);
        (
            level,
            &level.activations[current],
            &level.activations[1 - current],
        )
    }

    fn encode_matches(&mut self, block: &Block) {
        let (p, (level, _, target)) = (self.p, self.level(0));
        let bytes = 8 + p.descriptor_bytes() + 16 + 4 + level.layout.cell_bytes();
        let grid = level.layout.by_lanes(
            self.frame.gpu(),
            bytes,
            850 + INSTRUCTIONS * block.first.products(),
        );
        let args = args! {
            self.pair, p.left, p.right, p.right_view, p.winners, p.kept, p.filled, p.guide,
            self.own.subpixels, level.cells, target, self.own.weights, p.geometry, level.layout, block.first.place
        };
        self.frame
            .launch(&self.own.program, "encode_matches", grid, &args);
        self.convolve(0, block);
    }

    fn encode_level(&mut self, number: usize, block: &Block) {
        let ((finer, activations, _), (level, _, target)) =
            (self.level(number - 1), self.level(number));
        let grid = level.layout.by_lanes(self.frame.gpu(), 38, 150);
        let args = args! { finer.cells, activations, level.cells, level.proposals, finer.layout, level.layout };
        self.frame.launch(&self.own.program, "pool", grid, &args);

        let bytes = 6 + 4 * finer.layout.cell_bytes() + level.layout.cell_bytes();
        let is_small = number > 1 && self.frame.gpu().profile() != Profile::Cpu;
        let split = if is_small { block.first.tiles } else { 1 };
        let grid = level.layout.split(
            self.frame.gpu(),
            split,
            bytes,
            300 + INSTRUCTIONS * block.first.products(),
        );
        let args = args! {
            level.proposals, activations, level.cells, self.p.region_features, target, self.own.weights,
            self.p.geometry, finer.layout, level.layout, block.first.place, split
        };
        self.frame
            .launch(&self.own.program, "encode_level", grid, &args);
        self.convolve(number, block);
    }

    /// The rest of a block whose first layer has been launched.
    fn convolve(&mut self, number: usize, block: &Block) {
        self.current[number] ^= 1;
        for layer in &block.convolutions {
            let (&Level { layout, .. }, source, target) = self.level(number);
            let (size, batch) = (layout.size(), BATCH * self.own.span);
            let items = [
                BATCH * layer.tiles,
                (size.height * layout.pitch as usize).div_ceil(batch),
            ];
            let grid = Grid::cover(items, [BATCH, 1]).moving(2 * layout.cell_bytes() * size.area());
            let grid = grid.computing(INSTRUCTIONS * layer.products() * size.area());
            let args = args! { source, target, self.own.weights, layout, layer.place };
            self.frame
                .launch(&self.own.program, "convolve", grid, &args);
            self.current[number] ^= 1;
        }
    }

    fn doubt_regions(&mut self) {
        let size = self.p.shape.regions();
        let grid = Grid::cover([size.width, size.height], [16, 2]).moving(16 * size.area());
        let args = args! { self.p.region_features, self.p.region_scores, size };
        self.frame
            .launch(&self.own.program, "doubt_regions", grid, &args);
    }

    /// Where a level's proposals are aligned, the plane for their steps.
    fn steps(&self, level: usize) -> Option<&'a Buffer<i16>> {
        (level == 0 && !self.own.network.is_lean).then_some(&self.own.steps)
    }

    fn propose(&mut self, decoder: &Decoder) {
        let (
            p,
            Decoder {
                level: number,
                spacing,
                propose,
                block,
                ..
            },
        ) = (self.p, decoder);
        let ((level, activations, target), (above, inherited, _)) =
            (self.level(*number), self.level(number + 1));
        let candidates = usize::from(*spacing == 0) * (4 + above.layout.cell_bytes()) / 4;
        // A level reads the descriptors and the right view in whole rows, but in fewer of them.
        let evidence = (p.descriptor_bytes() + 4) << number;
        let steps = self.steps(*number);
        let alignment = usize::from(steps.is_some()) * 10;
        let bytes = evidence + alignment + 6 + 2 * level.layout.cell_bytes() + candidates;
        let instructions = 1200 + INSTRUCTIONS * (propose.products() + block.first.products());
        let args = args! {
            self.pair, p.left, p.right, p.right_view, level.cells, activations, above.cells, inherited,
            level.proposals, steps, target, self.own.weights,
            p.geometry, level.layout, above.layout, spacing, propose.place, block.first.place
        };
        let grid = level.layout.by_lanes(self.frame.gpu(), bytes, instructions);
        self.frame.launch(&self.own.program, "propose", grid, &args);
        self.convolve(*number, block);
    }

    fn decide(&mut self, decoder: &Decoder, is_last: bool, refilled: Option<&Buffer<i16>>) {
        let (p, (level, activations, _)) = (self.p, self.level(decoder.level));
        let steps = self.steps(decoder.level);
        let bytes = 2 * (usize::from(decoder.level == 0) + usize::from(steps.is_some()))
            + 10
            + level.layout.cell_bytes()
            + usize::from(is_last) * 14;
        let grid = level.layout.by_lanes(
            self.frame.gpu(),
            bytes,
            400 + INSTRUCTIONS * decoder.decide.products(),
        );
        let args = args! {
            p.right_view, p.kept, p.guide, p.filled, refilled, p.region_scores, self.own.subpixels,
            level.proposals, steps, activations, level.cells, is_last.then_some(&self.own.verdicts),
            p.region_causes, self.own.weights, p.geometry, level.layout, decoder.decide.place
        };
        self.frame.launch(&self.own.program, "decide", grid, &args);
    }

    fn upsample(&mut self, head: Layer, targets: Targets<'_>) {
        let (p, (level, activations, _)) = (self.p, self.level(0));
        let size = level.layout.size();
        let tiles = [
            size.width.div_ceil(self.own.tile.width),
            size.height.div_ceil(self.own.tile.height),
        ];
        let grid = Grid::of_groups(tiles, [self.own.tile_group, 1])
            .moving(p.each_point(12 + level.layout.cell_bytes()) + targets.traffic)
            .computing((1500 + INSTRUCTIONS * head.products()) * size.area());
        let args = args! {
            self.pair[0], level.cells, self.own.verdicts, activations, self.own.weights,
            p.geometry, level.layout, head.place, p.upright(), targets.args
        };
        self.frame
            .launch(&self.own.program, "to_pixels", grid, &args);
    }
}
