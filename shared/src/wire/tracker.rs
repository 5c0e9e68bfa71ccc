//! What peers and trackers say to each other.

use std::{
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Alias, Audit, Bundled, Card, Dismissal, Greeting, Kick, Line, Multicast, Receipt, Relay,
    Sighting, Status,
    compact::PackedReport,
    crowd::{Announcement, Bundle, News},
    registry::{FromRegistry, ToRegistry},
};
use crate::{
    geometry::Disc,
    id::{GroupId, PeerId, PlayerId, ShortId, WorldId},
    pass::Pass,
    secret::{Answer, Offer, Proof},
};

messages! {
    /// From a peer to its shard.
    pub enum ToTracker {
        /// Reliable: the first message, but for `Prove`. It voids any earlier list and subscriptions.
        16 "join" Join(join: Box<Join>),
        /// Datagram.
        17 "report" Report(report: Report),
        /// Reliable.
        18 "list_changes" ListChanges(changes: ListChanges),
        /// Reliable: replaces the earlier subscriptions.
        19 "subscriptions" Subscriptions(subscriptions: Subscriptions),
        /// Reliable: asks who should get a publication.
        20 "lookup" Lookup(lookup: Lookup),
        /// Datagram: asks that this peer be sent `Called`, since dialling it fails.
        21 "call" Call(peer: PeerId),
        /// For another peer. It leaves as it came: by datagram or reliably.
        22 "relay" Relay(relay: Relay),
        /// Datagram: asks for the world's clock. The number comes back.
        23 "clock_request" ClockRequest(asked: u32),
        /// Reliable: for the members of a large group.
        24 "line" Line(line: Box<Line>),
        /// Reliable.
        25 "to_registry" Registry(message: Box<ToRegistry>),
        /// Datagram: where some neighbours have said that they are.
        26 "audit" Audit(audit: Audit),
        /// Reliable: asks whether this peer may enter a world.
        27 "knock" Knock(door: Door),
        /// Reliable: asks for the listed worlds.
        28 "list_worlds" ListWorlds,
        /// Reliable, from a referee.
        29 "kick" Kick(kick: Kick),
        /// Reliable: opens the proof of the secret.
        30 "prove" Prove(offer: Offer),
        /// Datagram, just before a `Report` that asks for a pulse.
        96 "list_changes" ListUpdate(update: ListUpdate),
        /// Reliable: a name for a peer whose datagrams are relayed.
        97 "alias" Alias(alias: Alias),
        /// Datagram: all that is due for peers with aliases.
        98 "relay" Multicasts(all: Vec<Multicast>),
        /// Reliable, from a member of a crowd.
        99 "announcement" Announcement(announcement: Announcement),
    }
}

messages! {
    /// From a shard to a peer that it serves.
    pub enum FromTracker {
        /// Reliable: the answer to `Join`.
        32 "welcome" Welcome(welcome: Box<Welcome>),
        /// Reliable: why the peer is refused or removed.
        33 "dismissal" Dismissal(why: Dismissal),
        /// Datagram: the answer to a `Report`.
        34 "pulse" Pulse(pulse: Pulse),
        /// Datagram, or reliable behind `Welcome`: peers that it may soon see, or be seen by.
        35 "introductions" Introductions(peers: Vec<Sighting>),
        /// Reliable: list these, to keep the overlay in one piece.
        36 "connect" Connect(peers: Vec<Sighting>),
        /// Datagram: this peer cannot reach the receiver, who should dial it.
        37 "called" Called(card: Card),
        /// Reliable: an answer to `Lookup`.
        38 "found" Found(found: Found),
        /// Reliable: the shards to fall back on.
        39 "shards" Shards(shards: Shards),
        /// Reliable.
        40 "hand_off" HandOff(order: HandOff),
        /// From another peer.
        41 "relay" Relay(relay: Relay),
        /// Datagram: the number of a request, and the microseconds since 1970.
        42 "clock_reply" ClockReply(asked: u32, micros: u64),
        /// Reliable: a publication to a large group.
        43 "line" Line(line: Box<Line>),
        /// Reliable.
        44 "receipt" Receipt(receipt: Receipt),
        /// Reliable.
        45 "from_registry" Registry(message: Box<FromRegistry>),
        /// Reliable: the peer's new pass, and the shards whose passes count.
        46 "pass" Pass(pass: Box<Pass>, signers: Vec<PeerId>),
        /// Reliable: sessions that have been removed, and are to be dropped.
        47 "revoked" Revoked(sessions: Vec<(PeerId, u32)>),
        /// Datagram: those of an `Audit` that have told the tracker another place.
        48 "disputed" Disputed(peers: Vec<PeerId>),
        /// Reliable: the answer to a `Knock`, with the reason if it is no.
        49 "door" Door(refusal: Option<String>),
        /// Reliable: the answer to `ListWorlds`.
        50 "worlds" Worlds(worlds: Vec<Room>),
        /// Reliable: somebody is within the peer's sight, but is seen only from this far.
        51 "sight_limited" SightLimited(limit: f32),
        /// Reliable: the answers to a `Prove`, one for each secret.
        52 "answers" Answers(answers: Vec<Answer>),
        /// Datagram: all that has gathered from peers with aliases.
        53 "relay" Bundle(all: Vec<Bundled>),
        /// Reliable: what has changed in the receiver's crowd.
        54 "crowd" Crowd(news: Vec<News>),
        /// Datagram: what a few members of that crowd have reported, to check forwarders by.
        55 "samples" Samples(samples: Bundle),
        /// Reliable: the world's clock has jumped, and must be read again.
        56 "clock_jumped" ClockJumped,
    }
}

/// The most worlds in a listing.
pub const MAX_ROOMS: usize = 256;

/// A peer reports at least this often.
pub const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A tracker forgets a peer that has been silent for this long.
pub const REPORT_PATIENCE: Duration = Duration::from_secs(4);
/// The most peers on one peer's list.
pub const MAX_LIST: usize = 1024;
/// The most areas that one peer may subscribe to.
pub const MAX_AREAS: usize = 16;
/// The most groups that one peer may be in.
pub const MAX_GROUPS: usize = 32;
/// The most subscribers that one publication reaches.
pub const MAX_AUDIENCE: usize = 256;
/// The most sightings, or shards, in one message.
pub const MAX_CARDS: usize = 256;

/// A peer's status, for the tracker: each [`REPORT_INTERVAL`], and when its course changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "PackedReport", into = "PackedReport")]
pub struct Report {
    /// The status.
    pub status: Status,
    /// Whether a [`Pulse`] is wanted.
    pub answer: bool,
}

/// How a peer's list differs from what the tracker was last told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListChanges {
    /// Now listed.
    pub added: Vec<PeerId>,
    /// No longer listed.
    pub removed: Vec<PeerId>,
    /// The peer lost a link or has none, and asks for a connectivity check.
    pub check: bool,
    /// Counts a link's changes from 1, so that the tracker ignores a repeat. 0 is never a repeat.
    pub number: u32,
}

/// The same in fewer bytes. The tracker ignores one that is out of turn, or adds a peer that it does
/// not know. The next [`Pulse`] shows that, and the peer repeats it as [`ListChanges`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListUpdate {
    /// Now listed.
    pub added: Vec<ShortId>,
    /// No longer listed, by their places in the list as it was, in order of id.
    pub removed: Vec<u16>,
    /// Whether the peer asks for a connectivity check.
    pub check: bool,
    /// Its turn.
    pub number: u32,
}

impl ListUpdate {
    /// The short form of changes to a list that was `before`.
    pub fn of(changes: &ListChanges, before: impl IntoIterator<Item = PeerId>) -> Self {
        let mut before = Vec::from_iter(before);
        before.sort_unstable();
        let place = |id| before.binary_search(id).ok()?.try_into().ok();
        Self {
            added: changes.added.iter().map(|&id| id.into()).collect(),
            removed: changes.removed.iter().filter_map(place).collect(),
            check: changes.check,
            number: changes.number,
        }
    }
}

/// All that a peer listens to from afar.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subscriptions {
    /// Areas.
    pub areas: Vec<Disc>,
    /// Groups.
    pub groups: Vec<GroupId>,
}

impl Subscriptions {
    /// Whether a publication to `audience` is for this subscriber.
    pub fn include(&self, audience: Audience) -> bool {
        match audience {
            Audience::Area(area) => self.areas.iter().any(|own| own.meets(area)),
            Audience::Group(group) => self.groups.contains(&group),
        }
    }
}

/// Whom a publication is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Audience {
    /// Those with an area that meets this one.
    Area(Disc),
    /// The members of a group.
    Group(GroupId),
}

/// Asks for the subscribers of an audience, in the asker's world, on any shard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// Comes back in the answer.
    pub ticket: u32,
    /// The audience.
    pub audience: Audience,
}

/// The answer to a [`Lookup`]. Every lookup gets one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The lookup's ticket.
    pub ticket: u32,
    /// The subscribers other than the asker.
    pub subscribers: Result<Vec<Card>, LookupRefusal>,
}

/// Why a lookup was not answered with subscribers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LookupRefusal {
    /// The asker is over its rate limit, and may ask again shortly.
    Busy,
    /// There are more than [`MAX_AUDIENCE`].
    TooMany,
}

/// How a peer names the world that it wants.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// The world's name.
    pub name: String,
    /// The digest of its password, if it has one.
    pub password: Option<[u8; 16]>,
    /// Whether this peer wants it listed.
    pub is_listed: bool,
}

impl Door {
    /// The password is part of the world's id, so nobody without it can ever be in that world.
    pub fn world(&self) -> WorldId {
        match self.password {
            Some(password) => WorldId::locked(&self.name, password),
            None => WorldId::named(&self.name),
        }
    }
}

/// A world that is listed or has a password.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// Its name.
    pub name: String,
    /// How many peers are in it.
    pub peers: u32,
    /// Whether it has a password.
    pub has_password: bool,
    /// Whether any of them wants it listed.
    pub is_listed: bool,
}

/// A peer asks to be admitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    /// Who and where it is.
    pub greeting: Greeting,
    /// That it holds the secret, unless there is none or its pass stands in.
    pub proof: Option<Proof>,
    /// The name behind the greeting's world, unless that is too long to send.
    pub door: Option<Door>,
    /// Its ticket, if it has one.
    pub ticket: Option<String>,
    /// Whether other peers must learn no address of it.
    pub is_hidden: bool,
    /// The milliseconds since it last heard a tracker, if it ever has.
    pub away_ms: Option<u64>,
    /// Its last session and world, if it has changed world.
    pub came_from: Option<(u32, WorldId)>,
}

impl From<Greeting> for Join {
    fn from(greeting: Greeting) -> Self {
        Self {
            greeting,
            proof: None,
            door: None,
            ticket: None,
            is_hidden: false,
            away_ms: None,
            came_from: None,
        }
    }
}

/// A peer is admitted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The strategy that all peers here follow, as text.
    pub strategy: String,
    /// The peers in this world, on all shards.
    pub population: u32,
    /// The world's clock, in microseconds since 1970.
    pub clock: u64,
    /// The player that its ticket names, if it needs one.
    pub player: Option<PlayerId>,
    /// Whether it is a referee.
    pub is_referee: bool,
    /// The operator's bound on how far players see, in place of the default.
    pub max_sight: Option<f32>,
    /// The bytes a second that the tracker relays for one peer.
    pub relay_rate: u32,
    /// The tracker's IPv4 address, for a peer that joined it over IPv6.
    pub ipv4: Option<Ipv4Addr>,
    /// Whether a link between peers needs a pass.
    pub demands_passes: bool,
    /// Whether the tracker wants audits of the peer's neighbours.
    pub wants_audits: bool,
    /// Whether any subscriptions of the peer ceased to count while it was away.
    pub has_lapsed: bool,
}

/// Shows that the tracker is alive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    /// The peers in this world, on all shards.
    pub population: u32,
    /// Milliseconds since this world's last MST build, if there was one.
    pub build_age_ms: Option<u32>,
    /// The number of the last changes to the peer's list that the tracker has taken.
    pub list_number: u32,
}

/// Where to dial a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardCard {
    /// The id of its key.
    pub id: PeerId,
    /// Its host; none for the host of the shard that sends this, by whichever address the peer used.
    pub host: Option<IpAddr>,
    /// Its port.
    pub port: u16,
}

/// Other shards of the cluster, sent after `Welcome` and when they change. Best fallback first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shards {
    /// The shards.
    pub cards: Vec<ShardCard>,
}

/// Orders a peer to another shard.
///
/// The peer joins there, and goes on reporting here until it is welcomed; then it closes with `Moved`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandOff {
    /// The zone map's epoch. A peer refuses an order older than the one that brought it here.
    pub epoch: u64,
    /// Where to.
    pub shard: ShardCard,
}
