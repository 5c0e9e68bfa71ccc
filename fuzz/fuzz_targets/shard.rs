//! A shard survives whatever peers and other shards send it.
#![no_main]

use neighbourcast_fuzz::{Victims, play};

libfuzzer_sys::fuzz_target!(|script: &[u8]| play(script, Victims::Shards));
