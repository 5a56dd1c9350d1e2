//! Wrong usage, and values that several commands take.

/// A mistake in the command line that clap cannot see. It exits with 2, as clap's do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct UsageError(pub(super) String);

/// A number that is not negative, with or without a percent sign.
pub(super) fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|n| *n >= 0.0)
        .ok_or("expected a number, 0 or more")
}
