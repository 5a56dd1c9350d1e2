//! Optical flow.
