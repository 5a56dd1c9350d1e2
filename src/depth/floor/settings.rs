//! What the robot can drive over, and under.

use crate::params::{ParameterError, Rules, parameters};

parameters! {
    /// What the `floor/` topics take for an obstacle.
    pub(crate) struct FloorSettings {
        /// The highest step that the robot takes, up or down, in metres.
        max_step: f64 = 0.03, 0.01..=0.5;
        /// The steepest ramp that the robot climbs, as rise over run.
        max_slope: f64 = 0.1, 0.0..=0.7;
        /// What hangs higher above the floor than this, in metres, is no obstacle.
        robot_height: f64 = 1.5, 0.05..=10.0;
        /// How far the `floor/` topics reach, in metres. 0 takes what the sensor measures well.
        floor_range: f64 = 0.0, 0.0..=50.0;
    }
}

impl Rules for FloorSettings {
    fn check(&self) -> Result<(), ParameterError> {
        let (height, step) = (self.robot_height, self.max_step);
        if height <= step {
            let reason = format!("{height} m leaves nothing above `max_step`, which is {step} m");
            return Err(ParameterError::invalid("robot_height", reason));
        }
        if self.floor_range > 0.0 && self.floor_range < 0.1 {
            return Err(ParameterError::invalid(
                "floor_range",
                "it is 0, or at least 0.1 m",
            ));
        }
        Ok(())
    }
}
