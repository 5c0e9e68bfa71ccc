//! Every message that peers and trackers exchange.

mod admission;
#[cfg(test)]
mod admission_samples;
mod brief;
mod card;
mod check;
mod codec;
mod data;
mod growth;
mod line;
#[cfg(test)]
mod object_samples;
pub mod objects;
mod peer;
pub mod registry;
pub mod shard;
pub mod signal;
#[cfg(test)]
mod tests;
mod tracker;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub use self::{
    admission::*, brief::*, card::*, check::*, codec::*, data::*, growth::*, line::*, peer::*,
    tracker::*,
};
use crate::{appearance::Appearance, id::PeerId, pass::Pass};

/// The protocol version, which the handshake names.
pub const PROTOCOL_VERSION: u32 = 1;

/// One message. Its first byte is the index of its variant, so new variants go last.
///
/// A released variant never changes. Each one from `Capabilities` on ends in [`Fields`], and grows there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// Peer to peer, datagram.
    Status(StatusMessage),
    /// Peer to peer, datagram.
    Forwarded(Forwarded),
    /// Peer to peer, reliable: the first message from each end, the dialler's first.
    Hello(Box<Greeting>),
    /// Peer to peer, datagram: others whom the receiver may want to dial.
    Hints(Vec<Sighting>),
    /// Peer to peer: the game's own data.
    Data(Data),
    /// Peer to tracker, reliable: the first message. It voids any earlier list and subscriptions.
    Join(Box<Greeting>),
    /// Peer to tracker, datagram.
    Report(Report),
    /// Peer to tracker, reliable.
    ListChanges(ListChanges),
    /// Peer to tracker, reliable: replaces the earlier subscriptions.
    Subscriptions(Subscriptions),
    /// Peer to tracker, reliable: asks who should get a publication.
    Lookup(Lookup),
    /// Peer to tracker, datagram: asks that this peer be sent `Called`, since dialling it fails.
    Call(PeerId),
    /// Peer to tracker to peer, leaving as it came: by datagram or reliably.
    Relay(Relay),
    /// Tracker to peer, reliable: the answer to `Join`.
    Welcome(Box<Welcome>),
    /// Tracker to peer, datagram: the answer to a `Report`.
    Pulse(Pulse),
    /// Tracker to peer, datagram (reliable behind `Welcome`): peers that it may soon see, or be seen by.
    Introductions(Vec<Sighting>),
    /// Tracker to peer, reliable: list these, to keep the overlay in one piece.
    Connect(Vec<Sighting>),
    /// Tracker to peer, datagram: this peer cannot reach the receiver, who should dial it.
    Called(Card),
    /// Tracker to peer, reliable: an answer to `Lookup`.
    Found(Found),
    /// Tracker to peer, reliable: the shards to fall back on.
    Shards(Shards),
    /// Tracker to peer, reliable.
    HandOff(HandOff),
    /// Shard to shard.
    Shard(Box<shard::ShardMessage>),
    /// On any link, reliable, beside the first message: what the sender understands.
    Capabilities(Capabilities, Fields),
    /// Peer to peer, datagram: whatever one peer's strategy has to say to another's.
    Strategy(Bytes, Fields),
    /// Peer to peer, datagram: a `Status`, from a peer that has set a facing or a pose.
    Motion(StatusMessage, Appearance, Fields),
    /// Peer to peer: `Data`, with the world's clock in microseconds when the game sent it.
    Stamped(Data, u64, Fields),
    /// To a tracker, or between shards, datagram: asks for the world's clock. The number comes back.
    ClockRequest(u32, Fields),
    /// The answer: that number, and the microseconds since 1970.
    ClockReply(u32, u64, Fields),
    /// From its author to a shard, to the other shards, and to the group's members, reliable.
    Line(Box<Line>, Fields),
    /// From a shard to a line's author or to the author's shard, reliable.
    Receipt(Receipt, Fields),
    /// Peer to peer, datagram: a `Status` or a `Motion` in fewer bytes.
    Brief(Brief, Fields),
    /// Peer to tracker, reliable: for the registry of objects.
    ToRegistry(Box<registry::ToRegistry>, Fields),
    /// Tracker to peer, reliable: from the registry of objects.
    FromRegistry(Box<registry::FromRegistry>, Fields),
    /// Shard to shard, reliable: between the registry and the peers of another shard.
    Proxied(Box<registry::Proxied>, Fields),
    /// Peer to peer, datagram: between an object's owner and a viewer.
    Objects(objects::Exchange, Fields),
    /// Tracker to peer, reliable: its new pass. Peer to peer, reliable: the sender's.
    Pass(Box<Pass>, Fields),
    /// Tracker to peer, reliable: why it is refused or removed. The link then ends.
    Dismissal(Box<ProvedDismissal>, Fields),
    /// Tracker to peer, reliable: sessions that have been removed, and are to be dropped.
    Revoked(Vec<(PeerId, u32)>, Fields),
    /// Shard to shard, reliable.
    Admin(Box<Admin>, Fields),
    /// Peer to tracker, datagram: where some neighbours have said that they are.
    Audit(Audit, Fields),
    /// Tracker to peer, datagram: those of an `Audit` that have told the tracker another place.
    Disputed(Vec<PeerId>, Fields),
    /// Page to page, reliable, always inside a `Relay`: a step towards a WebRTC link between them.
    Signal(Box<signal::Signal>, Fields),
}

/// The name of each kind of message, indexed by a message's first byte.
pub const KINDS: [&str; 41] = [
    "status",
    "forwarded",
    "hello",
    "hints",
    "data",
    "join",
    "report",
    "list_changes",
    "subscriptions",
    "lookup",
    "call",
    "relay",
    "welcome",
    "pulse",
    "introductions",
    "connect",
    "called",
    "found",
    "shards",
    "hand_off",
    "shard",
    "capabilities",
    "strategy",
    "motion",
    "stamped",
    "clock_request",
    "clock_reply",
    "line",
    "receipt",
    "brief",
    "to_registry",
    "from_registry",
    "proxied",
    "objects",
    "pass",
    "dismissal",
    "revoked",
    "admin",
    "audit",
    "disputed",
    "signal",
];
