//! The reasons that events give.

use neighbourcast_node::{LeftReason, ObjectLeftReason, ObjectRefusal, RemovalCause, SendFailure};

/// Why a peer or an object left the view, a message was given up, a request was refused, or this node was removed.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NcReason {
    /// There is none, or only `text` has it.
    None = 0,
    /// The peer or the object is too far away.
    OutOfSight = 1,
    /// The peer left the world cleanly.
    Quit = 2,
    /// Nothing has been heard of the peer, or of the object's owner, for some seconds.
    Silent = 3,
    /// The peer started again with the same key.
    Restarted = 4,
    /// The receiver does not answer.
    Unreachable = 5,
    /// The receiver left or restarted.
    ReceiverLeft = 6,
    /// Too much was already waiting for the receiver.
    Full = 7,
    /// No tracker answered in time.
    NoTracker = 8,
    /// A publication has too many subscribers.
    TooManySubscribers = 9,
    /// This node left before the message was acknowledged.
    SenderLeft = 10,
    /// The message could not be sent within its `max_age`.
    Expired = 11,
    /// The object was taken or despawned, or never was.
    Gone = 12,
    /// Another peer's claim came first.
    Contested = 13,
    /// The object is locked, or tied to its owner.
    Locked = 14,
    /// This node owns as many objects as one may.
    PeerFull = 15,
    /// The area holds as many objects as one may.
    AreaFull = 16,
    /// The world holds as many objects as one may.
    WorldFull = 17,
    /// The tracker removed the peer, or it gave the tracker and this node different places.
    Removed = 18,
    /// This node has blocked the peer.
    Blocked = 19,
    /// An operator removed this node. It may start again at once.
    Kicked = 20,
    /// An operator banned this node's key, or its player.
    Banned = 21,
    /// This node sent too many messages, or malformed ones.
    Expelled = 22,
    /// Another node has joined with this node's key.
    Replaced = 23,
    /// This node's ticket is no longer valid.
    Ticket = 24,
    /// This node kept moving faster than the tracker allows.
    TooFast = 25,
    /// This player has no right to it.
    Denied = 26,
    /// A version is not the one that the transaction demands.
    Changed = 27,
    /// This player has made as many objects, or written as many records, as one may.
    Quota = 28,
    /// This node left before the answer came. If the request was met, the player is told on its return.
    Unanswered = 29,
}

impl From<RemovalCause> for NcReason {
    fn from(cause: RemovalCause) -> Self {
        match cause {
            RemovalCause::Kicked => Self::Kicked,
            RemovalCause::Banned => Self::Banned,
            RemovalCause::Expelled => Self::Expelled,
            RemovalCause::Replaced => Self::Replaced,
            RemovalCause::Ticket => Self::Ticket,
            RemovalCause::TooFast => Self::TooFast,
            _ => Self::None,
        }
    }
}

impl From<LeftReason> for NcReason {
    fn from(reason: LeftReason) -> Self {
        match reason {
            LeftReason::OutOfSight => Self::OutOfSight,
            LeftReason::Quit => Self::Quit,
            LeftReason::Silent => Self::Silent,
            LeftReason::Restarted => Self::Restarted,
            LeftReason::Removed => Self::Removed,
            LeftReason::Blocked => Self::Blocked,
            _ => Self::None,
        }
    }
}

impl From<SendFailure> for NcReason {
    fn from(reason: SendFailure) -> Self {
        match reason {
            SendFailure::Unreachable => Self::Unreachable,
            SendFailure::ReceiverLeft => Self::ReceiverLeft,
            SendFailure::Full => Self::Full,
            SendFailure::NoTracker => Self::NoTracker,
            SendFailure::TooManySubscribers => Self::TooManySubscribers,
            SendFailure::SenderLeft => Self::SenderLeft,
            SendFailure::Expired => Self::Expired,
            _ => Self::None,
        }
    }
}

impl From<ObjectLeftReason> for NcReason {
    fn from(reason: ObjectLeftReason) -> Self {
        match reason {
            ObjectLeftReason::OutOfSight => Self::OutOfSight,
            ObjectLeftReason::Removed => Self::Gone,
            ObjectLeftReason::Silent => Self::Silent,
            _ => Self::None,
        }
    }
}

impl From<ObjectRefusal> for NcReason {
    fn from(reason: ObjectRefusal) -> Self {
        match reason {
            ObjectRefusal::Gone => Self::Gone,
            ObjectRefusal::Contested => Self::Contested,
            ObjectRefusal::Locked => Self::Locked,
            ObjectRefusal::TooFar => Self::OutOfSight,
            ObjectRefusal::PeerFull => Self::PeerFull,
            ObjectRefusal::AreaFull => Self::AreaFull,
            ObjectRefusal::WorldFull => Self::WorldFull,
            ObjectRefusal::NoTracker => Self::NoTracker,
            ObjectRefusal::Denied => Self::Denied,
            ObjectRefusal::Changed => Self::Changed,
            ObjectRefusal::Quota => Self::Quota,
            ObjectRefusal::Unanswered => Self::Unanswered,
            _ => Self::None,
        }
    }
}
