//! The wire decoder never panics, and what it accepts it can say again.
#![no_main]

use neighbourcast_shared::wire::Message;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(message) = Message::decode(bytes) {
        let again = message.encode();
        assert!(again.len() <= bytes.len());
        assert_eq!(Message::decode(&again), Ok(message));
    }
});
