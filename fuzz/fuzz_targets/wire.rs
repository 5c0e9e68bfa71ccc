//! The wire decoder never panics, and what it accepts it can say again.
#![no_main]

use std::fmt::Debug;

use neighbourcast_shared::wire::{FromTracker, PeerMessage, ToTracker, Wire, shard::ShardMessage};

fn say_again<M: Wire + Debug + PartialEq>(bytes: &[u8]) {
    if let Ok(message) = M::decode(bytes) {
        let again = message.encode();
        assert!(again.len() <= bytes.len());
        assert_eq!(M::decode(&again), Ok(message));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    say_again::<PeerMessage>(bytes);
    say_again::<ToTracker>(bytes);
    say_again::<FromTracker>(bytes);
    say_again::<ShardMessage>(bytes);
});
