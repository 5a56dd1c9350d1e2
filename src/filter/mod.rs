//! Convolution and blur.
