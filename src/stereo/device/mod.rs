//! The stereo stages on an OpenCL device. Each kernel's file explains its stage.

mod planes;
mod publish;
mod refine;
mod semi_global;
mod zncc;

use planes::Planes;
use publish::Publisher;
use refine::{Masks, Refiner};
use semi_global::SemiGlobal;
use zncc::Zncc;

use super::engine::{Demand, Maps, Steps};
use super::plan::{Method, Shape, Tuning};
use super::readout::Readout;
use crate::gpu::{Buffer, DeviceError, Footprint, Gpu, Plane};
use crate::image::Image;
use crate::prepare::Prepared;

/// The left and the right grey image.
type Pair<'a> = [&'a Buffer<u8>; 2];

pub(super) struct Kernels {
    gpu: Gpu,
    planes: Planes,
    matcher: Matcher,
    refiner: Refiner,
    publisher: Publisher,
    mask: Option<Buffer<u8>>,
    transposed: Option<[Buffer<u8>; 2]>,
    last_medians: usize,
}

enum Matcher {
    Zncc(Zncc),
    LeftView(SemiGlobal),
    /// The right view is the left view of the mirrored pair.
    BothViews {
        paths: SemiGlobal,
        mirrored: [Buffer<u8>; 2],
        winners: [Buffer<u32>; 2],
    },
}

impl Kernels {
    pub(super) fn footprint(gpu: &Gpu, shape: &Shape, demand: Demand) -> Footprint {
        let points = shape.grid().area();
        let device = match shape.method {
            Method::Zncc { .. } => 16 * points,
            _ if shape.matches_both_views() => SemiGlobal::bytes(gpu, shape) + 10 * points,
            Method::SemiGlobal(_) => SemiGlobal::bytes(gpu, shape),
        };
        let search = Footprint {
            device,
            ..Footprint::default()
        };
        Planes::footprint(gpu, shape) + search + Publisher::footprint(shape.upright, demand)
    }

    pub(super) fn new(gpu: &Gpu, shape: Shape) -> Result<Self, DeviceError> {
        let planes = Planes::new(gpu, shape)?;
        let images = || {
            Ok::<_, DeviceError>([
                gpu.buffer(shape.upright.area())?,
                gpu.buffer(shape.upright.area())?,
            ])
        };
        let matcher = match shape.method {
            Method::Zncc { window } => Matcher::Zncc(Zncc::new(gpu, &planes, window)?),
            Method::SemiGlobal(_) if shape.matches_both_views() => Matcher::BothViews {
                paths: SemiGlobal::new(gpu, &planes)?,
                mirrored: images()?,
                winners: [
                    gpu.buffer(planes.winners.len())?,
                    gpu.buffer(planes.winners.len())?,
                ],
            },
            Method::SemiGlobal(_) => Matcher::LeftView(SemiGlobal::new(gpu, &planes)?),
        };
        let refiner = Refiner::new(gpu, &planes)?;
        Ok(Self {
            gpu: gpu.clone(),
            publisher: Publisher::new(gpu, &planes, &refiner)?,
            transposed: shape.vertical.then(images).transpose()?,
            mask: None,
            last_medians: 0,
            planes,
            matcher,
            refiner,
        })
    }

    pub(super) fn set_up(
        &mut self,
        readout: &Readout,
        mask: Option<Image<u8>>,
    ) -> Result<(), DeviceError> {
        self.mask = mask
            .map(|mask| self.gpu.buffer_from(mask.pixels()))
            .transpose()?;
        self.publisher.set_up(readout)
    }

    pub(super) fn submit(
        &mut self,
        input: &Prepared<'_>,
        tuning: &Tuning,
        readout: &Readout,
        demand: Demand,
    ) -> Result<(), DeviceError> {
        self.publisher.provide(demand)?;
        let (planes, stages) = (&self.planes, &self.refiner);
        let upright = [input.left.on_device(), input.right.on_device()];
        let masks = Masks {
            own: self.mask.as_ref(),
            outside: input.outside.map(|mask| mask.map(|mask| mask.on_device())),
        };

        let pair = match &self.transposed {
            Some(transposed) => stages.transpose(planes, upright, transposed)?,
            None => upright,
        };
        match &self.matcher {
            Matcher::Zncc(zncc) => {
                stages.describe(planes, pair)?;
                zncc.correlate(planes, pair)?;
            }
            Matcher::LeftView(paths) => {
                stages.describe(planes, pair)?;
                paths.pick_winners(planes, tuning, &planes.winners)?;
            }
            Matcher::BothViews {
                paths,
                mirrored,
                winners: [left, right],
            } => {
                stages.describe(planes, stages.mirror(planes, pair, mirrored)?)?;
                paths.pick_winners(planes, tuning, right)?;
                stages.describe(planes, pair)?;
                paths.pick_winners(planes, tuning, left)?;
                stages.join_views(planes, left, right)?;
            }
        }
        stages.check(planes, tuning, masks)?;
        stages.despeckle(planes, tuning)?;
        stages.fill(planes, tuning)?;
        stages.smooth(planes, tuning)?;
        stages.judge_regions(planes, tuning)?;
        stages.estimate(planes, tuning)?;
        self.publisher.publish(planes, readout, upright[0], masks)?;

        self.last_medians = tuning.medians.len();
        Ok(())
    }

    pub(super) fn depth_planes(&self) -> (Plane<'_, f32>, Plane<'_, u8>) {
        self.publisher.depth_planes()
    }

    pub(super) fn request(&mut self) -> Result<(), DeviceError> {
        self.planes.verdicts.request()?;
        self.publisher.request()
    }

    pub(super) fn collect(&mut self) -> Result<Maps, DeviceError> {
        let verdicts = self.planes.verdicts.read(<[i32]>::to_vec)?;
        Ok(Maps {
            verdicts,
            ..self.publisher.collect()?
        })
    }

    pub(super) fn steps(&self) -> Result<Steps, DeviceError> {
        self.planes.read_steps(self.last_medians)
    }
}
