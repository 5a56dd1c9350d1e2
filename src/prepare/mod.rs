//! Decodes, rectifies and downsamples camera images.
