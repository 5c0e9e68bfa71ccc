//! Skipping the tests that need a program or a right that this machine lacks.

use std::{env, io::Write, path::PathBuf, thread};

/// Says why the running test is skipped, or fails it when `NEIGHBOURCAST_TEST_ALL=1`.
pub fn skip<T>(why: &str) -> Option<T> {
    let all = env::var_os("NEIGHBOURCAST_TEST_ALL").is_some_and(|value| value == "1");
    assert!(!all, "NEIGHBOURCAST_TEST_ALL=1, but {why}");
    // The test runner swallows what `eprintln!` prints in a test that passes.
    let test = thread::current();
    let _ = writeln!(std::io::stderr(), "skipped {}: {why}", test.name().unwrap_or("a test"));
    None
}

/// The first of `names` that is on the `PATH`. Without one the test is skipped.
pub fn program(names: &[&str]) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let places = names.iter().flat_map(|name| env::split_paths(&path).map(move |at| at.join(name)));
    let found = places.into_iter().find(|place| place.is_file());
    found.or_else(|| skip(&format!("{} is not installed", names[0])))
}
