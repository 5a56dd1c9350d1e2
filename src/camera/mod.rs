//! Calibration and rig geometry.
