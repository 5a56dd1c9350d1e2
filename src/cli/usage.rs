//! Wrong usage.

/// A mistake in the command line that clap cannot see. It exits with 2, as clap's do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct UsageError(pub(super) String);
