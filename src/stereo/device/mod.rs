//! The stereo stages on an OpenCL device. Each file launches the kernels of its name, whose
//! comments explain the stage.

mod census_transform;
mod count_status;
mod fill_holes;
mod left_right_check;
mod planes;
mod reorient;
mod score_regions;
mod sgm;
mod speckle_filter;
mod subpixel_confidence;
mod weighted_median;
mod write_outputs;
mod zncc;

use std::sync::Arc;

use planes::{Masks, Planes};
use sgm::Sgm;
use write_outputs::{Depth, OutputBuffers};
use zncc::Zncc;

use super::maps::{Demand, Maps};
use super::plan::{Plan, Shape};
use crate::gpu::{Buffer, Footprint, Frame, Gpu, OnDevice, Result, Uploaded};
use crate::prepare::Prepared;

/// The programs and buffers for one [`Shape`].
pub(super) struct Matcher {
    planes: Planes,
    search: Search,
    outputs: OutputBuffers,
    mask: Uploaded<u8>,
    transposed: Option<[Buffer<u8>; 2]>,
}

enum Search {
    Zncc(Zncc),
    LeftView(Sgm),
    /// The right view is the left view of the mirrored pair.
    BothViews {
        sgm: Sgm,
        mirrored: [Buffer<u8>; 2],
        winners: [Buffer<u32>; 2],
    },
}

impl Matcher {
    pub(super) fn footprint(
        gpu: &Gpu,
        shape: &Shape,
        demand: Demand,
        temporal_filter: bool,
    ) -> Footprint {
        let points = shape.grid().area();
        let search = match shape.zncc_window {
            Some(_) => 16 * points,
            None => Sgm::bytes(gpu, shape) + usize::from(shape.row.both_views) * 10 * points,
        };
        let outputs = OutputBuffers::footprint(shape.upright, demand, temporal_filter);
        Planes::footprint(gpu, shape) + Footprint::device(search) + outputs
    }

    pub(super) fn new(gpu: &Gpu, shape: Shape) -> Result<Self> {
        let (planes, area) = (Planes::new(gpu, shape)?, shape.upright.area());
        let images = || Result::<_>::Ok([gpu.buffer(area)?, gpu.buffer(area)?]);
        let winners = || gpu.buffer(planes.winners.len());
        let search = match shape.zncc_window {
            Some(window) => Search::Zncc(Zncc::new(gpu, &planes, window)?),
            None if shape.row.both_views => Search::BothViews {
                sgm: Sgm::new(gpu, &planes)?,
                mirrored: images()?,
                winners: [winners()?, winners()?],
            },
            None => Search::LeftView(Sgm::new(gpu, &planes)?),
        };
        Ok(Self {
            outputs: OutputBuffers::new(gpu, &shape)?,
            transposed: shape.vertical.then(images).transpose()?,
            mask: Uploaded::default(),
            planes,
            search,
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
        match &self.search {
            Search::Zncc(zncc) => {
                census_transform::launch(frame, p, pair);
                zncc.launch(frame, p, pair);
            }
            Search::LeftView(sgm) => {
                census_transform::launch(frame, p, pair);
                sgm.launch(frame, p, plan, &p.winners);
            }
            Search::BothViews {
                sgm,
                mirrored,
                winners: views @ [left, right],
            } => {
                reorient::mirror(frame, p, pair, mirrored);
                census_transform::launch(frame, p, mirrored);
                sgm.launch(frame, p, plan, right);
                census_transform::launch(frame, p, pair);
                sgm.launch(frame, p, plan, left);
                left_right_check::merge_views(frame, p, views);
            }
        }
        left_right_check::launch(frame, p, plan, masks);
        speckle_filter::launch(frame, p, plan);
        fill_holes::launch(frame, p, plan);
        let smooth = weighted_median::launch(frame, p, plan);
        score_regions::launch(frame, p, smooth)?;
        subpixel_confidence::launch(frame, p, smooth);
        self.outputs
            .launch(frame, p, (plan, demand), (&input.pair[0], masks), maps)
    }
}
