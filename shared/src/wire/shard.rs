//! What shards say to each other.

use serde::{Deserialize, Serialize};

use super::{
    Card, Relay, Sighting, Subscriptions, WireError,
    check::{at_most, numbers},
};
use crate::{
    geometry::{Point, Rect, is_radius},
    id::{PeerId, WorldId},
    motion::Interest,
    secret::Proof,
    transport::MAX_MESSAGE,
};

/// The most items in any list of one message, other than of sightings.
pub const MAX_ITEMS: usize = 768;
/// The most sightings in one message.
pub const MAX_SIGHTINGS: usize = 128;

/// One message between shards. All are reliable, except a [`Self::Forward`] of a datagram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShardMessage {
    /// The first message from each end, the dialler's first.
    Hello(Option<Proof>),
    /// Each second, and when the load changes.
    Heartbeat(Heartbeat),
    /// Where the sender's peers are, so that it can be told of those near them.
    Patches {
        /// Whether these add to the earlier ones, and why.
        change: PatchChange,
        /// The patches.
        patches: Vec<Patch>,
    },
    /// Peers of the sender that are near the receiver's patches.
    Border(Vec<Mirrored>),
    /// Such peers that have left.
    Gone(Vec<PeerId>),
    /// Asks for a survey at each interval, for a while.
    SurveyWanted,
    /// Part of a survey.
    Survey(Survey),
    /// Ends a survey.
    SurveyEnd {
        /// Whether a connectivity check was asked for.
        asked: bool,
    },
    /// Edges of a new MST that have an end on the receiver.
    Tree {
        /// The world that was built for.
        world: WorldId,
        /// The edges.
        edges: Vec<TreeEdge>,
    },
    /// Peers that do not list their MST neighbour, each with that neighbour on the receiver.
    Offers(Vec<(Mirrored, PeerId)>),
    /// A peer's subscriptions, in place of any earlier ones.
    Subscribed(Subscriber),
    /// The sender no longer serves this subscriber.
    Unsubscribed {
        /// The peer.
        peer: PeerId,
        /// It was handed off, so its subscriptions stand until its new shard repeats them.
        moved: bool,
    },
    /// Something for a peer that the receiver may serve.
    Forward(Forward),
    /// The sender serves this peer. It answers a `Forward` that was sent to all.
    Serving(PeerId),
}

/// A shard's load.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The peers that it serves.
    pub peers: u32,
    /// How many of them are in each of its largest worlds.
    pub worlds: Vec<(WorldId, u32)>,
    /// For the leader alone: the Z-order codes of the positions of all its peers, or of a sample.
    pub sample: Vec<u32>,
}

/// How patches relate to those sent before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PatchChange {
    /// They take the place of all earlier ones.
    Replace,
    /// They continue such a replacement.
    Continue,
    /// They are news: the peers near them are wanted at once.
    Urgent,
}

/// An area in which a shard has peers, with the greatest of their radii, speeds and round trips.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// Their world.
    pub world: WorldId,
    /// How many they are.
    pub peers: u32,
    /// Where they are, and will be until the next patches.
    pub area: Rect,
    /// Sight and presence.
    pub interest: Interest,
    /// Units a second.
    pub speed: f32,
    /// The round trip to the shard, in milliseconds.
    pub rtt_ms: u16,
}

/// A peer, as its shard describes it to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mirrored {
    /// Its world.
    pub world: WorldId,
    /// Who and where it is.
    pub sighting: Sighting,
    /// Its round trip to its shard, in milliseconds.
    pub rtt_ms: u16,
}

/// One world's graph of lists on one shard, reduced to numbered components.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The world.
    pub world: WorldId,
    /// Each peer, its position and its component.
    pub peers: Vec<(PeerId, Point, u32)>,
    /// Each component, with each peer that it lists and this shard does not serve.
    pub bridges: Vec<(u32, PeerId)>,
}

/// An edge of an MST.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TreeEdge {
    /// The end that the receiver serves.
    pub near: PeerId,
    /// The other end.
    pub far: PeerId,
    /// The shard that serves that, if it is another.
    pub far_shard: Option<PeerId>,
}

/// A peer that listens from afar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscriber {
    /// Its world.
    pub world: WorldId,
    /// Where to dial it.
    pub card: Card,
    /// What it listens to.
    pub subscriptions: Subscriptions,
}

/// A call or a relayed message on its way to the receiver's shard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forward {
    /// The sender's world.
    pub world: WorldId,
    /// The receiver.
    pub to: PeerId,
    /// Whether it went to all shards, for want of knowing the right one.
    pub searching: bool,
    /// What is carried.
    pub cargo: Cargo,
}

/// What one peer sends another through the tracker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cargo {
    /// This peer asks to be dialled.
    Call(Card),
    /// A message from this peer.
    Relay(Relay),
}

impl ShardMessage {
    pub(super) fn check(&self) -> Result<(), WireError> {
        let items = |length| at_most("list", length, MAX_ITEMS);
        let sightings = |length| at_most("list of sightings", length, MAX_SIGHTINGS);
        match self {
            Self::Heartbeat(beat) => items(beat.worlds.len().max(beat.sample.len())),
            Self::Patches { patches, .. } => {
                items(patches.len()).and(numbers(patches.iter().all(Patch::is_valid)))
            }
            Self::Border(all) => {
                sightings(all.len()).and(all.iter().try_for_each(|peer| peer.sighting.check()))
            }
            Self::Offers(all) => {
                sightings(all.len()).and(all.iter().try_for_each(|(peer, _)| peer.sighting.check()))
            }
            Self::Gone(peers) => items(peers.len()),
            Self::Survey(survey) => {
                items(survey.peers.len().max(survey.bridges.len()))?;
                numbers(survey.peers.iter().all(|(_, position, _)| position.is_valid()))
            }
            Self::Tree { edges, .. } => items(edges.len()),
            Self::Subscribed(peer) => peer.card.check().and(peer.subscriptions.check()),
            Self::Forward(forward) => match &forward.cargo {
                Cargo::Call(card) => card.check(),
                Cargo::Relay(Relay { payload, .. }) => {
                    at_most("relayed message", payload.len(), MAX_MESSAGE / 2)
                }
            },
            Self::Hello(_)
            | Self::SurveyWanted
            | Self::SurveyEnd { .. }
            | Self::Unsubscribed { .. }
            | Self::Serving(_) => Ok(()),
        }
    }
}

impl Patch {
    fn is_valid(&self) -> bool {
        let Rect { min, max } = self.area;
        let is_area = min.is_valid() && max.is_valid() && self.area.contains(min);
        is_area && self.interest.is_valid() && is_radius(self.speed.into())
    }
}
