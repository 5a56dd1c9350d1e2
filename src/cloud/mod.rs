//! Point clouds from depth.
