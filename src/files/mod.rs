//! Image, cloud and calibration files.
