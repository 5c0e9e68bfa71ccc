//! The limits that a decoded message must keep before a core sees it.

use super::*;
use crate::{geometry::is_coordinate, spec::MAX_SPEC, transport::MAX_MESSAGE};

/// Microseconds since 1970 stay below this until the year 2255, and a float holds each exactly.
const MAX_CLOCK: u64 = 1 << 53;

/// Why received bytes were dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// A kind that a later version may have added.
    #[error("unknown kind of message {0}")]
    UnknownKind(u8),
    /// Cut short, followed by spare bytes, or not a message at all.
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

impl Message {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Status(StatusMessage { status, .. }) | Self::Report(Report { status, .. }) => {
                status.check()
            }
            Self::Forwarded(forwarded) => forwarded.card.check().and(forwarded.status.check()),
            Self::Hello(greeting) | Self::Join(greeting) => {
                check_self_description(&greeting.name, greeting.local.len())?;
                greeting.status.check()
            }
            Self::Hints(all) | Self::Introductions(all) | Self::Connect(all) => {
                at_most("list of sightings", all.len(), MAX_CARDS)?;
                all.iter().try_for_each(Sighting::check)
            }
            Self::Data(data) => data.check(),
            Self::ListChanges(changes) => {
                at_most("list", changes.added.len().max(changes.removed.len()), MAX_LIST)
            }
            Self::Subscriptions(subscriptions) => subscriptions.check(),
            Self::Lookup(lookup) => lookup.audience.check(),
            // Leaves room for the wrapping that shards add.
            Self::Relay(relay) => at_most("relayed message", relay.payload.len(), MAX_MESSAGE / 2),
            Self::Welcome(welcome) => at_most("strategy", welcome.strategy.len(), MAX_SPEC),
            Self::Called(card) => card.check(),
            Self::Found(found) => {
                let cards = found.subscribers.as_deref().unwrap_or_default();
                at_most("audience", cards.len(), MAX_AUDIENCE)?;
                cards.iter().try_for_each(Card::check)
            }
            Self::Shards(shards) => at_most("list of shards", shards.cards.len(), MAX_CARDS),
            Self::Shard(message) => message.check(),
            Self::Capabilities(_, fields)
            | Self::ClockRequest(_, fields)
            | Self::Receipt(_, fields) => fields.check(),
            Self::Brief(brief, fields) => numbers(brief.course().is_valid()).and(fields.check()),
            Self::Line(line, fields) => {
                at_most("line", line.data.len(), MAX_LINE)?;
                fields.check().and(numbers(line.sent_at < MAX_CLOCK))
            }
            Self::Motion(message, _, fields) => message.status.check().and(fields.check()),
            Self::Stamped(data, time, fields) => {
                let is_height = fields.get(Fields::HEIGHT)?.is_none_or(is_coordinate);
                data.check().and(fields.check()).and(numbers(is_height && *time < MAX_CLOCK))
            }
            Self::ClockReply(_, time, fields) => fields.check().and(numbers(*time < MAX_CLOCK)),
            Self::Strategy(data, fields) => {
                at_most("data", data.len(), MAX_UNRELIABLE).and(fields.check())
            }
            Self::ToRegistry(message, fields) => message.check().and(fields.check()),
            Self::FromRegistry(message, fields) => message.check().and(fields.check()),
            Self::Proxied(message, fields) => message.check().and(fields.check()),
            Self::Objects(message, fields) => message.check().and(fields.check()),
            Self::Pass(pass, fields) => {
                at_most("signature", pass.signature.len(), 64).and(fields.check())
            }
            Self::Dismissal(message, fields) => message.0.check().and(fields.check()),
            Self::Revoked(all, fields) => {
                at_most("list", all.len(), MAX_REVOKED).and(fields.check())
            }
            Self::Admin(message, fields) => message.check().and(fields.check()),
            Self::Audit(audit, fields) => audit.check().and(fields.check()),
            Self::Disputed(all, fields) => {
                at_most("list", all.len(), MAX_AUDITED).and(fields.check())
            }
            Self::Signal(signal, fields) => signal.check().and(fields.check()),
            Self::Call(_) | Self::Pulse(_) | Self::HandOff(_) => Ok(()),
        }
    }
}

fn check_self_description(name: &str, addresses: usize) -> Result<(), WireError> {
    at_most("name", name.len(), MAX_NAME)?;
    at_most("list of addresses", addresses, MAX_LOCAL_ADDRS)
}

impl Fields {
    fn check(&self) -> Result<(), WireError> {
        at_most("list of fields", self.0.len(), MAX_FIELDS)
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
            Self::State { data, .. } | Self::Cast(data) => {
                at_most("data", data.len(), MAX_UNRELIABLE)
            }
            Self::Reliable { to, data, .. } => {
                if let Addressed::Published(audience) = to {
                    audience.check()?;
                }
                at_most("data", data.len(), MAX_RELIABLE)
            }
            Self::StateAck(_) | Self::Goodbye | Self::ReliableAck(_) => Ok(()),
        }
    }
}
