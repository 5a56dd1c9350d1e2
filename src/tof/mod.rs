//! Time-of-flight decoding.
