//! The program behind `scripts/fuzz`.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("PARALLAX_FUZZ").expect("scripts/fuzz names the target"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    parallax::fuzzing::accepts(&TARGET, bytes);
});
