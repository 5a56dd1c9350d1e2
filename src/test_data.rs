//! Public data sets, which tests use when they are there.

use std::path::{Path, PathBuf};

/// `relative` under `$PARALLAX_DATA`, or under `shared/data` beside the checkout. Says why the
/// test is skipped if it is absent.
pub(crate) fn find(relative: &str) -> Option<PathBuf> {
    let beside_checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let path = std::env::var_os("PARALLAX_DATA")
        .map_or(beside_checkout, PathBuf::from)
        .join(relative);
    if !path.exists() {
        eprintln!(
            "skipped: {} is absent; PARALLAX_DATA names the data folder",
            path.display()
        );
    }
    path.exists().then_some(path)
}
