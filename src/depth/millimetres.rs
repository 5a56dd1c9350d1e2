//! Depth in whole millimetres: zero where there is none, and beyond 65.535 m.

use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::CloudSettings;
use crate::gpu::{
    Cached, Defines, DeviceError, Footprint, Frame, Kernel, OnDevice, OnHost, Slot, source,
};
use crate::image::{Image, Size};

#[derive(Default)]
pub(crate) struct Millimetres {
    kernel: Cached<(), Kernel>,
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
    ) -> Result<(), DeviceError> {
        let program = || {
            frame
                .gpu()
                .program(source!("depth/millimetres.cl"), &Defines::default())
        };
        let kernel = self.kernel.get((), || program()?.kernel("millimetres"))?;
        let out = self
            .buffer
            .output(frame, true, view.size, &mut self.result)?;
        let count = view.size.area();
        let grid = kernel.cover([count, 1], [256, 1]).moving(6 * count);
        frame.launch(kernel, grid, &[&view.depth, &out, &(count as i32)]);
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
