//! What a peer tells its game.

use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::id::PeerId;

use crate::{
    error::SendFailure,
    message::{MessageId, Via},
    neighbour::Neighbour,
};

/// Something that happened.
///
/// For any one peer, `Entered` and `Left` strictly alternate, and `Moved` and `State` fall between them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The tracker admitted this peer. It comes once.
    #[non_exhaustive]
    Joined {
        /// This peer's id.
        id: PeerId,
    },
    /// A peer came into view.
    Entered(Neighbour),
    /// A peer in view sent a new position, velocity, facing or pose. Unread moves of one peer merge into one.
    Moved(Neighbour),
    /// The state of a peer in view: when it enters, and when it changes. Only the latest is kept.
    #[non_exhaustive]
    State {
        /// Whose.
        peer: PeerId,
        /// The state.
        data: Bytes,
    },
    /// A peer left the view.
    #[non_exhaustive]
    Left {
        /// Who.
        peer: PeerId,
        /// Its name.
        name: Arc<str>,
        /// Why.
        reason: LeftReason,
    },
    /// A message, cast or publication arrived.
    #[non_exhaustive]
    Message {
        /// The sender, proved by its key or, on a relayed path, by the tracker's word.
        from: PeerId,
        /// The message.
        data: Bytes,
        /// How it was addressed.
        via: Via,
        /// When the sender's game sent it, on the world's clock. For a sender of the first release,
        /// which has no such clock, it is half a round trip before it arrived.
        sent_at: Duration,
    },
    /// A reliable message was given up. It may have arrived without our hearing so.
    #[non_exhaustive]
    SendFailed {
        /// What the send, cast or publish call returned.
        id: MessageId,
        /// The receiver; none if a publication's receivers were never learnt.
        to: Option<PeerId>,
        /// Why.
        reason: SendFailure,
    },
    /// Traffic with a peer began, or ceased, to pass through the tracker.
    #[non_exhaustive]
    Route {
        /// Which peer.
        peer: PeerId,
        /// Whether it now passes through the tracker.
        relayed: bool,
    },
    /// The tracker fell silent. Neighbours stay, and the peer rejoins unaided.
    TrackerLost,
    /// A tracker serves this peer again.
    TrackerBack,
    /// Too many events lie unread, so some were skipped.
    ///
    /// Those are unreliable casts, publications to large groups, route and tracker notices, and whole visits of peers that both
    /// came and went meanwhile. Peers that are still in view enter once there is room. Reliable
    /// messages wait at their senders.
    Lagged,
    /// The uplink or this process cannot keep up, so the peer has begun to send less.
    ///
    /// Far neighbours see it more coarsely, and data waits by its priority. It recovers unaided.
    Overloaded,
}

/// Why a peer left the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeftReason {
    /// It is too far away.
    OutOfSight,
    /// It left the world cleanly.
    Quit,
    /// Nothing has been heard of it for some seconds.
    Silent,
    /// It started again with the same key, and may enter afresh.
    Restarted,
}

impl LeftReason {
    /// The reason as `--stdio` spells it: `out_of_sight`, `quit`, `silent` or `restarted`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OutOfSight => "out_of_sight",
            Self::Quit => "quit",
            Self::Silent => "silent",
            Self::Restarted => "restarted",
        }
    }
}

impl fmt::Display for LeftReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
