//! A game's message, with what travels beside it.

use bytes::Bytes;
use neighbourcast_shared::{
    time::Time,
    wire::{Data, PeerMessage, Wire},
};

#[derive(Clone, Debug, Default)]
pub(super) struct Parcel {
    pub data: Bytes,
    /// When the game sent it, in microseconds on the world's clock.
    pub sent_at: u64,
    /// The height of the sphere that it is published to.
    pub height: Option<f64>,
    pub priority: i8,
    /// Whether it is not worth a handshake, if the tracker will relay it.
    pub prefers_relay: bool,
    /// When it is given up unless it has been sent.
    pub expires: Option<Time>,
}

impl Parcel {
    /// The bytes that carry it unreliably.
    pub fn unreliable(&self, is_direct: bool) -> Bytes {
        PeerMessage::Data(Data::Unreliable {
            is_direct,
            sent_at: self.sent_at,
            data: self.data.clone(),
        })
        .encode()
    }
}
