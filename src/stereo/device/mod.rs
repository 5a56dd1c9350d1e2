//! The stereo stages on an OpenCL device. Each file launches the kernels of its name, whose
//! comments explain the stage.

mod census_transform;
mod count_status;
mod fill_holes;
mod filters;
mod left_right_check;
mod planes;
mod refinement;
mod region_features;
mod reorient;
mod sgm;
mod speckle_filter;
mod write_outputs;
mod zncc;

use std::sync::Arc;

use filters::Filters;
use planes::{Masks, Planes};
use refinement::Refinement;
use sgm::Sgm;
use write_outputs::{Depth, OutputBuffers, Targets};
use zncc::Zncc;

use super::Fill;
use super::maps::{Demand, Maps};
use super::plan::{Method, Plan, Shape};
use crate::gpu::{Buffer, Footprint, Frame, Gpu, OnDevice, Result, Uploaded};
use crate::prepare::Prepared;

/// The programs and buffers for one [`Shape`].
pub(super) struct Matcher {
    planes: Planes,
    stages: Stages,
    outputs: OutputBuffers,
    mask: Uploaded<u8>,
    transposed: Option<[Buffer<u8>; 2]>,
}

/// The search, and what makes estimates of its matches.
enum Stages {
    Zncc(Zncc, Filters),
    Sgm(Sgm, Option<RightPass>, Box<Refinement>),
}

/// The right view is the left view of the mirrored pair.
struct RightPass {
    mirrored: [Buffer<u8>; 2],
    winners: Buffer<u32>,
}

impl Matcher {
    pub(super) fn footprint(
        gpu: &Gpu,
        shape: &Shape,
        demand: Demand,
        temporal_filter: bool,
    ) -> Footprint {
        let points = shape.grid().area();
        let stages = match shape.method {
            Method::Zncc { .. } => Footprint::device(24 * points),
            Method::Sgm(preset) => {
                let right_pass = usize::from(preset.row().both_views) * 12 * points;
                Footprint::device(Sgm::bytes(gpu, shape) + right_pass)
                    + Refinement::footprint(shape, preset)
            }
        };
        let outputs = OutputBuffers::footprint(shape.upright, demand, temporal_filter);
        Planes::footprint(gpu, shape) + stages + outputs
    }

    pub(super) fn new(gpu: &Gpu, shape: Shape) -> Result<Self> {
        let (planes, area) = (Planes::new(gpu, shape)?, shape.upright.area());
        let images = || Result::<_>::Ok([gpu.buffer(area)?, gpu.buffer(area)?]);
        let right_pass = || {
            let (mirrored, winners) = (images()?, gpu.buffer(planes.winners.len())?);
            Result::<_>::Ok(RightPass { mirrored, winners })
        };
        let stages = match shape.method {
            Method::Zncc { window } => Stages::Zncc(
                Zncc::new(gpu, &planes, window)?,
                Filters::new(gpu, &planes)?,
            ),
            Method::Sgm(preset) => Stages::Sgm(
                Sgm::new(gpu, &planes)?,
                preset.row().both_views.then(right_pass).transpose()?,
                Refinement::new(gpu, &planes, preset)?.into(),
            ),
        };
        Ok(Self {
            outputs: OutputBuffers::new(gpu, &shape)?,
            transposed: shape.vertical.then(images).transpose()?,
            mask: Uploaded::default(),
            planes,
            stages,
        })
    }

    /// Queues the whole algorithm. `maps` are filled when `frame` finishes.
    pub(super) fn match_pair<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        plan: &Arc<Plan>,
        input: &Prepared<OnDevice>,
        demand: Demand,
        maps: &'a mut Maps,
    ) -> Result<Option<Depth>> {
        let (p, own) = (&self.planes, self.mask.of(frame.gpu(), plan.mask.as_ref())?);
        let masks = Masks {
            own: own.as_ref(),
            outside: &input.outside,
        };
        if let Some(transposed) = &self.transposed {
            reorient::transpose(frame, p, &input.pair, transposed);
        }
        let pair = self.transposed.as_ref().unwrap_or(&input.pair);
        let check_and_fill = |frame: &mut Frame, method| {
            left_right_check::launch(frame, p, plan, masks);
            speckle_filter::launch(frame, p, plan);
            fill_holes::index_matches(frame, p);
            fill_holes::launch(frame, p, plan, method, &p.filled);
        };
        let write = |frame: &mut Frame, targets: Targets<'_>| match &self.stages {
            Stages::Zncc(zncc, filters) => {
                census_transform::launch(frame, p, pair);
                zncc.launch(frame, p, pair);
                check_and_fill(frame, plan.fill);
                filters.launch(frame, p, plan, targets)
            }
            Stages::Sgm(sgm, right_pass, refinement) => {
                if let Some(RightPass { mirrored, winners }) = right_pass {
                    reorient::mirror(frame, p, pair, mirrored);
                    census_transform::launch(frame, p, mirrored);
                    sgm.launch(frame, p, plan, winners);
                }
                census_transform::launch(frame, p, pair);
                sgm.launch(frame, p, plan, &p.winners);
                if let Some(RightPass { winners, .. }) = right_pass {
                    left_right_check::mirror_winners(frame, p, winners);
                }
                check_and_fill(frame, Fill::Background);
                region_features::launch(frame, p, &p.filled)?;
                refinement.launch(frame, p, plan, pair, targets);
                Ok(())
            }
        };
        self.outputs.launch(
            frame,
            p,
            (plan, demand),
            (&input.pair[0], masks),
            maps,
            write,
        )
    }
}
