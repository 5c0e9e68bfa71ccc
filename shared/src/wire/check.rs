//! The limits that a decoded message must keep before a core sees it.

use super::*;
use crate::{
    geometry::{is_coordinate, is_radius},
    pass::Pass,
    secret::{MAX_SECRETS, Offer},
    spec::MAX_SPEC,
    transport::{MAX_DATAGRAM, MAX_MESSAGE},
};

/// Microseconds since 1970 stay below this until the year 2255, and a float holds each exactly.
const MAX_CLOCK: u64 = 1 << 53;

/// Why received bytes were dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// A kind that a later version may have added.
    #[error("unknown kind of message {0}")]
    UnknownKind(u8),
    /// Cut short, meant for another kind of link, or not a message at all.
    #[error("malformed message")]
    Malformed,
    /// The named part is over its limit.
    #[error("oversized {0}")]
    Oversized(&'static str),
    /// A number is not finite, or is out of range.
    #[error("a number is not finite or is out of range")]
    BadNumber,
}

pub(super) fn at_most(what: &'static str, length: usize, limit: usize) -> Result<(), WireError> {
    if length <= limit { Ok(()) } else { Err(WireError::Oversized(what)) }
}

pub(super) fn numbers(valid: bool) -> Result<(), WireError> {
    if valid { Ok(()) } else { Err(WireError::BadNumber) }
}

pub(super) fn clock(micros: u64) -> Result<(), WireError> {
    numbers(micros < MAX_CLOCK)
}

pub(super) fn check_sightings(all: &[Sighting]) -> Result<(), WireError> {
    at_most("list of sightings", all.len(), MAX_CARDS)?;
    all.iter().try_for_each(Sighting::check)
}

pub(super) fn check_rooms<'a>(
    mut all: impl ExactSizeIterator<Item = &'a Room>,
) -> Result<(), WireError> {
    at_most("list of worlds", all.len(), MAX_ROOMS)?;
    all.try_for_each(|room| at_most("name", room.name.len(), MAX_NAME))
}

impl PeerMessage {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Status(message) => message.status.check(),
            Self::Forwarded(forwarded) => forwarded.card.check().and(forwarded.status.check()),
            Self::Motions(packet) => {
                numbers(packet.items.iter().all(|(_, it)| it.motion.course.is_valid()))
            }
            Self::Hello(greeting) => greeting.check(),
            Self::Bundle(bundle) => bundle.check(),
            Self::Subscription(subscription) => subscription.check(),
            Self::Hints(all) => check_sightings(all),
            Self::Data(data) => data.check(),
            Self::Strategy(data) => at_most("data", data.len(), MAX_UNRELIABLE),
            Self::Objects(message) => message.check(),
            Self::Pass(pass) => pass.check(),
            Self::Signal(signal) => signal.check(),
            Self::Voice(super::Speech { reach, data, .. }) => {
                numbers(reach.earshot().is_none_or(|radius| radius.is_finite() && radius > 0.0))?;
                at_most("frame of speech", data.len(), super::MAX_VOICE_FRAME)
            }
        }
    }
}

impl ToTracker {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Join(join) => {
                at_most("ticket", join.ticket.as_ref().map_or(0, String::len), MAX_TICKET)?;
                join.door.iter().try_for_each(Door::check).and(join.greeting.check())
            }
            Self::Report(report) => report.status.check(),
            Self::ListChanges(changes) => {
                at_most("list", changes.added.len().max(changes.removed.len()), MAX_LIST)
            }
            Self::ListUpdate(update) => {
                at_most("list", update.added.len().max(update.removed.len()), MAX_LIST)
            }
            Self::Multicasts(all) => at_most("list", all.len(), MAX_DATAGRAM),
            Self::Subscriptions(subscriptions) => subscriptions.check(),
            Self::Lookup(lookup) => lookup.audience.check(),
            Self::Relay(relay) => relay.check(),
            Self::Line(line) => line.check(),
            Self::Registry(message) => message.check(),
            Self::Audit(audit) => audit.check(),
            Self::Knock(door) => door.check(),
            Self::Kick(kick) => kick.check(),
            Self::Announcement(announcement) => announcement.check(),
            Self::Prove(offer) => offer.check(),
            Self::Call(_) | Self::Alias(_) | Self::ClockRequest(_) | Self::ListWorlds => Ok(()),
        }
    }
}

impl FromTracker {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Welcome(welcome) => {
                at_most("strategy", welcome.strategy.len(), MAX_SPEC)?;
                numbers(welcome.max_sight.is_none_or(|it| is_radius(it.into())))?;
                clock(welcome.clock)
            }
            Self::Dismissal(why) => why.check(),
            Self::Answers(all) => at_most("list of answers", all.len(), MAX_SECRETS),
            Self::Introductions(all) | Self::Connect(all) => check_sightings(all),
            Self::Called(card) => card.check(),
            Self::Crowd(all) => {
                at_most("list", all.len(), crowd::MAX_NEWS)?;
                all.iter().try_for_each(crowd::News::check)
            }
            Self::Samples(samples) => samples.check(),
            Self::Found(found) => {
                let cards = found.subscribers.as_deref().unwrap_or_default();
                at_most("audience", cards.len(), MAX_AUDIENCE)?;
                cards.iter().try_for_each(Card::check)
            }
            Self::Shards(shards) => at_most("list of shards", shards.cards.len(), MAX_CARDS),
            Self::Relay(relay) => relay.check(),
            Self::Bundle(all) => at_most("list", all.len(), MAX_DATAGRAM),
            Self::ClockReply(_, micros) => clock(*micros),
            Self::Line(line) => line.check(),
            Self::Registry(message) => message.check(),
            Self::Pass(pass, _) => pass.check(),
            Self::Revoked(all) => at_most("list", all.len(), MAX_REVOKED),
            Self::Disputed(all) => at_most("list", all.len(), MAX_AUDITED),
            Self::Door(refusal) => {
                at_most("reason", refusal.as_ref().map_or(0, String::len), 2 * MAX_REASON)
            }
            Self::Worlds(all) => check_rooms(all.iter()),
            Self::SightLimited(limit) => numbers(is_radius((*limit).into())),
            Self::Pulse(_) | Self::HandOff(_) | Self::Receipt(_) | Self::ClockJumped => Ok(()),
        }
    }
}

fn check_self_description(name: &str, addresses: usize) -> Result<(), WireError> {
    at_most("name", name.len(), MAX_NAME)?;
    at_most("list of addresses", addresses, MAX_LOCAL_ADDRS)
}

impl Greeting {
    fn check(&self) -> Result<(), WireError> {
        check_self_description(&self.name, self.local.len())?;
        self.pass.iter().try_for_each(Pass::check).and(self.status.check())
    }
}

impl Pass {
    fn check(&self) -> Result<(), WireError> {
        at_most("signature", self.signature.len(), 64)
    }
}

impl Offer {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("offer", self.0.len(), 64)
    }
}

impl Door {
    fn check(&self) -> Result<(), WireError> {
        at_most("name", self.name.len(), MAX_NAME)
    }
}

impl Relay {
    /// Leaves room for the wrapping that shards add.
    fn check(&self) -> Result<(), WireError> {
        at_most("relayed message", self.payload.len(), MAX_MESSAGE / 2)
    }
}

impl Line {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("line", self.data.len(), MAX_LINE).and(clock(self.sent_at))
    }
}

impl Status {
    pub(super) fn check(&self) -> Result<(), WireError> {
        numbers(self.mover.is_valid())
    }
}

impl Card {
    pub(super) fn check(&self) -> Result<(), WireError> {
        check_self_description(&self.name, self.local.len())
    }
}

impl Sighting {
    pub(super) fn check(&self) -> Result<(), WireError> {
        self.card.check().and(numbers(self.mover.is_valid()))
    }
}

impl Subscriptions {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("list of areas", self.areas.len(), MAX_AREAS)?;
        at_most("list of groups", self.groups.len(), MAX_GROUPS)?;
        numbers(self.areas.iter().all(|area| area.is_valid()))
    }
}

impl Audience {
    pub(super) fn check(&self) -> Result<(), WireError> {
        numbers(!matches!(self, Self::Area(area) if !area.is_valid()))
    }
}

impl Data {
    fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Unreliable { sent_at, data, .. } => {
                at_most("data", data.len(), MAX_UNRELIABLE).and(clock(*sent_at))
            }
            Self::Reliable { payload, .. } => payload.check(),
            Self::Goodbye | Self::Blocked | Self::ReliableAck(_) => Ok(()),
        }
    }
}

impl Payload {
    fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Message { to, sent_at, data } => {
                if let Addressed::Published(audience, height) = to {
                    audience.check().and(numbers(height.is_none_or(is_coordinate)))?;
                }
                at_most("data", data.len(), MAX_RELIABLE).and(clock(*sent_at))
            }
            Self::State(_, data) => at_most("data", data.len(), MAX_UNRELIABLE),
            Self::Objects(exchange) => exchange.check(),
            Self::Mail(mail) => at_most("data", mail.data_len(), MAX_RELIABLE),
            Self::Reception(_) => Ok(()),
        }
    }
}
