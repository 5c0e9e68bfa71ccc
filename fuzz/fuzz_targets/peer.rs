//! A peer survives whatever other peers and its tracker send it.
#![no_main]

use neighbourcast_fuzz::{Victims, play};

libfuzzer_sys::fuzz_target!(|script: &[u8]| play(script, Victims::Peers));
