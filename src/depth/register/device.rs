//! Launches `kernels/depth/register.cl`.

use super::Registration;
use crate::depth::DepthView;
use crate::gpu::{
    Cached, Defines, Frame, Grid, OnDevice, Program, Result, Slot, Uploaded, args, source,
};
use crate::image::{Bgr0, Image, Size};
use crate::prepare::DeviceCamera;

#[derive(Default)]
pub(crate) struct DeviceRegistration {
    program: Cached<(), Program>,
    camera: DeviceCamera,
    places: Slot<u32>,
    millimetres: Slot<u16>,
    corners: Slot<u32>,
    patches: Slot<u32>,
    nearest: Slot<u32>,
    lens: Uploaded<i32>,
    blind: Uploaded<u8>,
    aligned: Slot<u16>,
    painted: Slot<Bgr0>,
}

impl DeviceRegistration {
    /// Replaces the colours of `view`, and has the frame fill `aligned`.
    pub(crate) fn launch<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        work: &Registration<'_>,
        view: &mut DepthView<OnDevice>,
        aligned: &'a mut Option<Image<u16>>,
    ) -> Result<()> {
        let gpu = frame.gpu().clone();
        let build = || gpu.program(source!("depth/register.cl"), &Defines::default());
        let program = self.program.get((), build)?;
        let (size, target, r) = (
            view.size,
            work.target.size(),
            work.target.reprojection(view.pinhole),
        );
        let over = |size: Size, bytes: usize| {
            Grid::by_columns(gpu.profile(), size).moving(bytes * size.area())
        };
        let places = self.places.buffer(&gpu, size.area() + 1)?;
        let millimetres = self.millimetres.buffer(&gpu, size.area() + 1)?;
        let corners = self.corners.buffer(&gpu, size.area())?;
        let patches = self.patches.buffer(&gpu, size.area())?;
        let nearest = self.nearest.buffer(&gpu, target.area())?;
        let distortion = work.target.distortion.as_ref();

        frame.launch(
            program,
            "clear_nearest",
            over(target, 4),
            &args! { nearest, target },
        );
        let args = args! { view.depth, size, r, places, millimetres };
        frame.launch(program, "reproject", over(size, 10), &args);
        let args = args! { places, millimetres, size, r, target, corners, patches };
        frame.launch(program, "cover", over(size, 14), &args);
        let grid = over(size, 0).moving(8 * (size.area() + target.area()));
        frame.launch(
            program,
            "splat",
            grid,
            &args! { corners, patches, size, nearest, target.width },
        );
        if let Some(out) = self
            .aligned
            .output(frame, work.wants_depth, target, aligned)?
        {
            let lens = self
                .lens
                .of(&gpu, distortion.map(|distortion| &distortion.lens))?;
            frame.launch(
                program,
                "aligned_depth",
                over(target, 6),
                &args! { nearest, lens, target, out },
            );
        }
        if let (Some(source), Some(own)) = (&work.image, &mut view.color) {
            let samples = self.camera.upload(frame, source)?;
            let colors = self.camera.color(frame, source, &samples)?;
            let blind = self.blind.of(
                &gpu,
                distortion.and_then(|distortion| distortion.blind.as_ref()),
            )?;
            let out = self.painted.buffer(&gpu, size.area())?;
            let args =
                args! { places, millimetres, size, nearest, colors, blind, target, *own, out };
            frame.launch(program, "paint", over(size, 22), &args);
            *own = out;
        }
        Ok(())
    }
}
