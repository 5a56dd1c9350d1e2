//! A rendered, moving scene with exact truth.
