//! A game's message, with what travels beside it.

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::wire::{Capabilities, Data, Fields, Message};

#[derive(Clone, Debug)]
pub(super) struct Parcel {
    pub data: Bytes,
    pub stamp: Stamp,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    /// When the game sent it, on the world's clock.
    pub sent_at: Duration,
    /// The height of the sphere that it is published to.
    pub height: Option<f64>,
}

impl Stamp {
    /// `data` as a receiver with these capabilities can read it.
    pub fn encode(self, data: Data, receiver: Capabilities) -> Bytes {
        if !receiver.has(Capabilities::WORLD_CLOCK) {
            return Message::Data(data).encode();
        }
        let fields =
            self.height.iter().fold(Fields::default(), |all, it| all.with(Fields::HEIGHT, it));
        Message::Stamped(data, self.sent_at.as_micros() as u64, fields).encode()
    }

    pub fn of(micros: u64, fields: &Fields) -> Self {
        Self {
            sent_at: Duration::from_micros(micros),
            height: fields.get(Fields::HEIGHT).ok().flatten(),
        }
    }
}
