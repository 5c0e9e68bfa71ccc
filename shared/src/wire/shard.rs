//! What shards say to each other.

use serde::{Deserialize, Serialize};

use super::{
    Admin, Card, Line, Relay, Room, Sighting, Subscriptions, WireError,
    check::{at_most, check_rooms, clock, numbers},
    registry::Proxied,
};
use crate::{
    geometry::{Point, Rect, Vec3, is_radius},
    id::{PeerId, PlayerId, ShortId, WorldId},
    motion::Interest,
    secret::{Offer, Proof},
    transport::MAX_MESSAGE,
};

/// The most items in any list of one message, other than of sightings.
pub const MAX_ITEMS: usize = 768;
/// The most crowds in one heartbeat.
pub const MAX_CROWD_SITES: usize = 64;
/// The most sightings in one message.
pub const MAX_SIGHTINGS: usize = 128;

messages! {
    /// From one shard to another. All are reliable, but for the clock's and a `Forward` of a datagram.
    pub enum ShardMessage {
        /// Opens the link, the dialler's first. Only the dialler's has a proof.
        64 "shard" Hello(proof: Option<Proof>),
        /// When the last one promised it, and when the load changes.
        65 "shard" Heartbeat(load: Heartbeat),
        /// Where the sender's peers are, so that it can be told of those near them.
        66 "shard" Patches(change: PatchChange, patches: Vec<Patch>),
        /// Peers of the sender that are near the receiver's patches.
        67 "shard" Border(peers: Vec<Mirrored>),
        /// Such peers that have left.
        68 "shard" Gone(peers: Vec<PeerId>),
        /// Asks for a survey at each interval, for a while.
        69 "shard" SurveyWanted,
        /// Part of a survey.
        70 "shard" Survey(part: Survey),
        /// Ends a survey, and says whether a connectivity check was asked for.
        71 "shard" SurveyEnd(asked: bool),
        /// The edges of a world's new MST that have an end on the receiver.
        72 "shard" Tree(world: WorldId, edges: Vec<TreeEdge>),
        /// Peers that do not list their MST neighbour, each with that neighbour on the receiver.
        73 "shard" Offers(offers: Vec<(Mirrored, PeerId)>),
        /// A peer's subscriptions, in place of any earlier ones.
        74 "shard" Subscribed(subscriber: Subscriber),
        /// The sender no longer serves this subscriber. If it has moved, its subscriptions stand
        /// until its new shard repeats them.
        75 "shard" Unsubscribed(peer: PeerId, moved: bool),
        /// Something for a peer that the receiver may serve.
        76 "shard" Forward(forward: Forward),
        /// The sender serves this peer. It answers a `Forward` that was sent to all.
        77 "shard" Serving(peer: PeerId),
        /// Asks for the world's clock. The number comes back.
        78 "clock_request" ClockRequest(asked: u32),
        /// That number, and the microseconds since 1970.
        79 "clock_reply" ClockReply(asked: u32, micros: u64),
        /// A line that one of the sender's peers has published.
        80 "line" Line(line: Box<Line>),
        /// Between the registry and the peers of another shard.
        81 "proxied" Proxied(message: Box<Proxied>),
        /// Who may play.
        82 "admin" Admin(message: Box<Admin>),
        /// The distance and the teleports that the speed limit still allowed a peer as it left the sender.
        83 "shard" Allowance(peer: PeerId, player: PlayerId, left: [f32; 2]),
        /// Opens the proof of the secret, before `Hello`. It is answered as a peer's is.
        84 "shard" Prove(offer: Offer),
        /// Each second: border peers that have kept to their course, each with the 50ths of a second
        /// since it reported.
        85 "shard" OnCourse(peers: Vec<(ShortId, u8)>),
        /// Those of them that the sender does not hold, and wants described.
        86 "shard" Unknown(peers: Vec<ShortId>),
        /// The leader's clock has jumped, and must be read again.
        87 "clock_jumped" ClockJumped,
    }
}

/// A shard's load.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The peers that it serves.
    pub peers: u32,
    /// How many of them are in each of its largest worlds.
    pub worlds: Vec<(WorldId, u32)>,
    /// Its largest worlds that are listed or have a password.
    pub rooms: Vec<(WorldId, Room)>,
    /// For the leader alone: the Z-order codes of the positions of all its peers, or of a sample.
    pub sample: Vec<u32>,
    /// Whether it knows that the store has held objects or records.
    pub has_belongings: bool,
    /// The seconds until the next.
    pub next: u8,
    /// From the leader alone: the members that it does not hear.
    pub silent: Vec<PeerId>,
    /// Its crowds that have seats left.
    pub crowds: Vec<CrowdSite>,
}

/// Where a crowd is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrowdSite {
    /// Its world.
    pub world: WorldId,
    /// The middle of its members.
    pub centre: Vec3,
    /// How far from that they mostly are. It is at most `sight`.
    pub radius: f64,
    /// That of its founder.
    pub sight: f64,
    /// When it formed, in microseconds of the world's clock. The oldest draws the members of others to its shard.
    pub founded: u64,
}

impl CrowdSite {
    fn is_valid(&self) -> bool {
        self.centre.is_valid() && is_radius(self.radius) && is_radius(self.sight)
    }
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
    #[serde(with = "packed_area")]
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
    pub bridges: Vec<(u32, ShortId)>,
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
            Self::Heartbeat(beat) => {
                items(beat.worlds.len().max(beat.sample.len()).max(beat.silent.len()))?;
                at_most("list", beat.crowds.len(), MAX_CROWD_SITES)?;
                numbers(beat.crowds.iter().all(CrowdSite::is_valid))?;
                check_rooms(beat.rooms.iter().map(|(_, room)| room))
            }
            Self::ClockReply(_, micros) => clock(*micros),
            Self::Line(line) => line.check(),
            Self::Proxied(message) => message.check(),
            Self::Admin(message) => message.check(),
            Self::Patches(_, patches) => {
                items(patches.len()).and(numbers(patches.iter().all(Patch::is_valid)))
            }
            Self::Border(all) => {
                sightings(all.len()).and(all.iter().try_for_each(|peer| peer.sighting.check()))
            }
            Self::Offers(all) => {
                sightings(all.len()).and(all.iter().try_for_each(|(peer, _)| peer.sighting.check()))
            }
            Self::Gone(peers) => items(peers.len()),
            Self::OnCourse(peers) => items(peers.len()),
            Self::Unknown(peers) => items(peers.len()),
            Self::Survey(survey) => {
                items(survey.peers.len().max(survey.bridges.len()))?;
                numbers(survey.peers.iter().all(|(_, position, _)| position.is_valid()))
            }
            Self::Tree(_, edges) => items(edges.len()),
            Self::Subscribed(peer) => peer.card.check().and(peer.subscriptions.check()),
            Self::Forward(forward) => match &forward.cargo {
                Cargo::Call(card) => card.check(),
                Cargo::Relay(Relay { payload, .. }) => {
                    at_most("relayed message", payload.len(), MAX_MESSAGE / 2)
                }
            },
            Self::Allowance(.., left) => {
                numbers(left.iter().all(|it| it.is_finite() && *it >= 0.0))
            }
            Self::Prove(offer) => offer.check(),
            Self::Hello(_)
            | Self::ClockJumped
            | Self::SurveyWanted
            | Self::SurveyEnd(_)
            | Self::Unsubscribed(..)
            | Self::ClockRequest(_)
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

/// An area travels in single precision if that holds it exactly.
mod packed_area {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::geometry::{Point, Rect};

    #[derive(Serialize, Deserialize)]
    enum Packed {
        Single([f32; 4]),
        Whole(Rect),
    }

    pub fn serialize<S: Serializer>(area: &Rect, out: S) -> Result<S::Ok, S::Error> {
        let edges = [area.min.x, area.min.y, area.max.x, area.max.y];
        let single = edges.map(|it| it as f32);
        let is_exact = single.map(f64::from) == edges;
        if is_exact { Packed::Single(single) } else { Packed::Whole(*area) }.serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Rect, D::Error> {
        Ok(match Packed::deserialize(from)? {
            Packed::Single(edges) => {
                let [left, bottom, right, top] = edges.map(f64::from);
                Rect { min: Point::new(left, bottom), max: Point::new(right, top) }
            }
            Packed::Whole(area) => area,
        })
    }
}
