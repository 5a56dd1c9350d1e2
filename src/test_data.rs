//! Public data sets. Tests that need them are marked `#[ignore]`, so that they show as skipped;
//! `scripts/test` runs them if the data is there, and always in CI.

use std::path::{Path, PathBuf};

/// `relative` under `$PARALLAX_DATA`, or under `shared/data` beside the checkout.
pub(crate) fn path(relative: &str) -> PathBuf {
    let beside_checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let folder = std::env::var_os("PARALLAX_DATA").map_or(beside_checkout, PathBuf::from);
    let path = folder.join(relative);
    assert!(
        path.exists(),
        "{} is absent; PARALLAX_DATA names the data folder",
        path.display()
    );
    path
}
