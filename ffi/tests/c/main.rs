//! Compiles C programs against the header and the library, and runs them against a real tracker.

use std::{env, fs, path::Path};

#[cfg(unix)]
mod programs;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(CRATE);
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut fresh = Vec::new();
    builder.generate().unwrap().write(&mut fresh);
    let path = root.join("include/neighbourcast.h");
    if env::var_os("NEIGHBOURCAST_WRITE_HEADER").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().lines().eq(String::from_utf8(fresh).unwrap().lines()),
        "run `NEIGHBOURCAST_WRITE_HEADER=1 cargo test -p neighbourcast-ffi header`"
    );
}
