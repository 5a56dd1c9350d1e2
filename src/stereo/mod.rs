//! Stereo matching.
