//! A game's message, with what travels beside it.

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::{
    time::Time,
    wire::{Capabilities, Data, Fields, Message},
};

#[derive(Clone, Debug)]
pub(super) struct Parcel {
    pub data: Bytes,
    pub stamp: Stamp,
    pub priority: i8,
    /// Whether it is not worth a handshake, if the tracker will relay it.
    pub prefers_relay: bool,
    /// When it is given up unless it has been sent.
    pub expires: Option<Time>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    /// When the game sent it, on the world's clock.
    pub sent_at: Duration,
    /// The height of the sphere that it is published to.
    pub height: Option<f64>,
    /// Whether an unreliable message is for its receiver alone.
    pub is_direct: bool,
}

impl Stamp {
    /// `data` as a receiver with these capabilities can read it.
    pub fn encode(self, data: Data, receiver: Capabilities) -> Bytes {
        if !receiver.has(Capabilities::WORLD_CLOCK) {
            return Message::Data(data).encode();
        }
        let mut fields =
            self.height.iter().fold(Fields::default(), |all, it| all.with(Fields::HEIGHT, it));
        if self.is_direct {
            fields = fields.with(Fields::DIRECT, &());
        }
        Message::Stamped(data, self.sent_at.as_micros() as u64, fields).encode()
    }

    pub fn of(micros: u64, fields: &Fields) -> Self {
        Self {
            sent_at: Duration::from_micros(micros),
            height: fields.get(Fields::HEIGHT).ok().flatten(),
            is_direct: fields.has(Fields::DIRECT),
        }
    }
}
