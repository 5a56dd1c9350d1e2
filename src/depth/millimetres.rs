//! Depth in whole millimetres: zero where there is none, and beyond 65.535 m.

use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::CloudSettings;
use crate::gpu::{
    Cached, Defines, Footprint, Frame, Grid, OnDevice, OnHost, Program, Result, Slot, args, source,
};
use crate::image::{Image, Size};

#[derive(Default)]
pub(crate) struct Millimetres {
    program: Cached<(), Program>,
    buffer: Slot<u16>,
    result: Option<Image<u16>>,
}

impl DepthConsumer for Millimetres {
    fn footprint(&self, size: Size, _: &CloudSettings) -> Footprint {
        Footprint::output(size_of::<u16>() * size.area())
    }

    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        _: &CloudSettings,
    ) -> Result<()> {
        let (source, size) = (source!("depth/millimetres.cl"), view.size);
        let build = || frame.gpu().program(source, &Defines::default());
        let program = self.program.get((), build)?;
        let out = self.buffer.output(frame, true, size, &mut self.result)?;
        let grid = Grid::linear(size.area()).moving(6 * size.area());
        let args = args! { view.depth, out, size.area() };
        frame.launch(program, "millimetres", grid, &args);
        Ok(())
    }

    fn reference(&mut self, view: &DepthView<OnHost>, _: &CloudSettings) {
        let millimetres = |depth: f32| u16::try_from((depth * 1000.0 + 0.5) as i32).unwrap_or(0);
        self.result = Some(view.depth.map(millimetres));
    }
}

impl DepthOutput for Millimetres {
    type Value = Image<u16>;

    fn take(&mut self) -> Option<Image<u16>> {
        self.result.take()
    }
}
