//! A filter on an OpenCL device.

use super::blur::Blurs;
use super::convolve::Convolution;
use super::plan::Operation;
use super::{FilterPlan, Format};
use crate::gpu::{Arg, Buffer, Cached, Frame, Result};

#[derive(Default)]
pub(crate) struct DeviceFilter(Cached<(Operation, Format), Launcher>);

enum Launcher {
    Convolution(Convolution),
    Blurs(Blurs),
}

impl DeviceFilter {
    pub(crate) fn launch(
        &mut self,
        frame: &mut Frame,
        plan: &FilterPlan,
        (image, format): (&dyn Arg, Format),
        layers: &[Buffer<u8>],
    ) -> Result<()> {
        let build = || match &plan.operation {
            Operation::Convolve(weights) => {
                Convolution::new(frame.gpu(), weights, format).map(Launcher::Convolution)
            }
            Operation::Blur { radii, passes } => {
                Blurs::new(frame.gpu(), radii, *passes, format).map(Launcher::Blurs)
            }
        };
        match self.0.get((plan.operation.clone(), format), build)? {
            Launcher::Convolution(convolution) => {
                convolution.launch(frame, image, &layers[0], plan.form)
            }
            Launcher::Blurs(blurs) => blurs.launch(frame, image, layers, plan.form),
        }
        Ok(())
    }
}
