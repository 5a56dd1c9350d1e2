//! Depth in whole millimetres: zero where there is none, and beyond 65.535 m.

use std::marker::PhantomData;

use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::CloudSettings;
use crate::gpu::{
    Cached, Defines, Footprint, Frame, Grid, OnDevice, OnHost, Program, Result, Slot, args, source,
};
use crate::image::{Image, Size};

/// Its result is given as a `V`.
pub(crate) struct Millimetres<V = Image<u16>> {
    program: Cached<(), Program>,
    buffer: Slot<u16>,
    result: Option<Image<u16>>,
    form: PhantomData<V>,
}

impl<V> Default for Millimetres<V> {
    fn default() -> Self {
        Self {
            program: Cached::default(),
            buffer: Slot::default(),
            result: None,
            form: PhantomData,
        }
    }
}

impl<V> DepthConsumer for Millimetres<V> {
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

impl<V: From<Image<u16>>> DepthOutput for Millimetres<V> {
    type Value = V;

    fn take(&mut self) -> Option<V> {
        self.result.take().map(V::from)
    }
}
