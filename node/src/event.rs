//! What a peer tells its game.

use std::{fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    object::{ObjectId, ObjectRefusal},
    wire::RemovalCause,
};

use crate::{
    error::SendFailure,
    message::{MessageId, Via},
    neighbour::Neighbour,
    object::{Object, ObjectLeftReason},
};

/// Something that happened.
///
/// For any one peer, `Entered` and `Left` strictly alternate, and `Moved` and `State` fall between them.
/// So it is with an object's `ObjectEntered` and `ObjectLeft`, and its `ObjectChanged` and `Owner`.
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
        /// The receiver; none if it was an object, or a publication's receivers were never learnt.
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
    /// An object came into view.
    ObjectEntered(Object),
    /// Another peer's object has a new course, facing, pose, data or lock. Unread changes merge into one.
    ObjectChanged(Object),
    /// An object left the view.
    #[non_exhaustive]
    ObjectLeft {
        /// Which.
        object: ObjectId,
        /// Why.
        reason: ObjectLeftReason,
    },
    /// An object in view has a new owner. It also follows the entry of one that this peer owns.
    #[non_exhaustive]
    Owner {
        /// Which.
        object: ObjectId,
        /// Its owner now.
        owner: PeerId,
        /// Whether that is this peer, which must then simulate it.
        is_mine: bool,
    },
    /// The answer to a spawn. A key that exists already, or has been taken for good, counts as spawned.
    #[non_exhaustive]
    Spawned {
        /// What the call returned.
        object: ObjectId,
        /// Whether the tracker has recorded it.
        result: Result<(), ObjectRefusal>,
    },
    /// The answer to a claim.
    #[non_exhaustive]
    Claimed {
        /// Which object.
        object: ObjectId,
        /// Whether this peer won.
        result: Result<(), ObjectRefusal>,
    },
    /// The answer to a take.
    #[non_exhaustive]
    Taken {
        /// Which object.
        object: ObjectId,
        /// Its data, if this peer won.
        result: Result<Bytes, ObjectRefusal>,
    },
    /// The answer to a release.
    #[non_exhaustive]
    Released {
        /// Which object.
        object: ObjectId,
        /// Whether others may now be given it.
        result: Result<(), ObjectRefusal>,
    },
    /// A message arrived for an object that this peer owns.
    #[non_exhaustive]
    ObjectMessage {
        /// Which.
        object: ObjectId,
        /// The sender, which may be this peer.
        from: PeerId,
        /// The message.
        data: Bytes,
    },
    /// The tracker has removed this peer, which has left. To play again, start a new node.
    #[non_exhaustive]
    Removed {
        /// Why, for the game.
        cause: RemovalCause,
        /// Why, for the player.
        reason: String,
    },
}

impl Event {
    /// Whether it ends something that the game began.
    pub(crate) fn is_outcome(&self) -> bool {
        use Event::{Claimed, Released, SendFailed, Spawned, Taken};
        matches!(
            self,
            SendFailed { .. } | Spawned { .. } | Claimed { .. } | Taken { .. } | Released { .. }
        )
    }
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
    /// The tracker removed it, or it was found to give the tracker and this peer different places.
    Removed,
    /// This peer has blocked it.
    Blocked,
}

impl LeftReason {
    /// The reason as `--stdio` spells it, such as `out_of_sight`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OutOfSight => "out_of_sight",
            Self::Quit => "quit",
            Self::Silent => "silent",
            Self::Restarted => "restarted",
            Self::Removed => "removed",
            Self::Blocked => "blocked",
        }
    }
}

impl fmt::Display for LeftReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
