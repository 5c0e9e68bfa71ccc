//! How the wire grows without shutting out earlier releases.
//!
//! A reader ignores a kind that it does not know, and refuses a known kind that has changed. So an
//! addition is either a new kind, sent only to those whose [`Capabilities`] include it, or a new
//! entry in the [`Fields`] that end every kind after the first 21.

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{WireError, from_bytes, to_bytes};
use crate::motion::Space;

/// How many kinds of message the first release has.
pub const FIRST_KINDS: usize = 21;
/// The most optional fields in one message.
pub const MAX_FIELDS: usize = 32;

/// What one end of a link understands beyond the first 21 kinds. Unknown bits mean nothing here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities(pub u64);

impl Capabilities {
    /// Those of the first release, which announces none.
    pub const NONE: Self = Self(0);
    /// [`Message::Strategy`](super::Message::Strategy).
    pub const STRATEGY_MESSAGES: Self = Self(1);
    /// [`Message::Motion`](super::Message::Motion).
    pub const MOTION: Self = Self(2);
    /// [`Message::Stamped`](super::Message::Stamped), and requests for the world's clock.
    pub const WORLD_CLOCK: Self = Self(4);
    /// [`Fields::DIRECT`].
    pub const UNRELIABLE_SENDS: Self = Self(8);
    /// [`Message::Line`](super::Message::Line) and its receipts.
    pub const LINES: Self = Self(16);
    /// [`Message::Brief`](super::Message::Brief).
    pub const BRIEF: Self = Self(32);
    /// [`Message::Objects`](super::Message::Objects), and the messages of the registry.
    pub const OBJECTS: Self = Self(64);
    /// Tickets and passes, word of removals, audits, and what shards tell each other of those.
    pub const ADMISSION: Self = Self(128);
    /// All that this version understands.
    pub const ALL: Self = Self(255);

    /// Whether all of `wanted` are among these.
    #[inline]
    pub fn has(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }

    /// Those that both ends have.
    pub fn common(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Optional fields, each with a tag and a length, so that a reader can skip any that it does not know.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields(pub(super) Vec<(u16, Bytes)>);

impl Fields {
    /// In `Capabilities`, with no value: the sender's sight is a sphere.
    pub const THREE_D: u16 = 1;
    /// In `Stamped`: the height of the sphere that is published to.
    pub const HEIGHT: u16 = 2;
    /// In a `Stamped` cast, with no value: it is for the receiver alone.
    pub const DIRECT: u16 = 3;
    /// In a tracker's `Capabilities`: the bytes a second that it relays for one peer.
    pub const RELAY_RATE: u16 = 4;
    /// In a joining subscriber's `Capabilities`: the milliseconds since it last heard a tracker.
    pub const AWAY: u16 = 5;
    /// In a peer's first message to a tracker, with no value: others must learn no address of it.
    pub const HIDDEN: u16 = 8;
    /// In a tracker's `Capabilities`, with no value: it wants audits of its peers' neighbours.
    pub const AUDITS: u16 = 9;
    /// In a joining peer's `Capabilities`: its ticket.
    pub const TICKET: u16 = 10;
    /// In a peer's `Capabilities`: its pass.
    pub const PASS: u16 = 11;
    /// In the `Capabilities` of a tracker that gives passes: whether a link between peers needs one.
    pub const PASSES: u16 = 12;
    /// In a tracker's `Pass`: the shards whose passes count.
    pub const SIGNERS: u16 = 13;
    /// In a joining peer's `Capabilities`: the name of its world, for the operator.
    pub const WORLD_NAME: u16 = 14;
    /// In a tracker's `Capabilities`: its IPv4 address, for a peer that joined it over IPv6.
    pub const TRACKER_IPV4: u16 = 16;

    /// Whether there is a field with this tag.
    pub fn has(&self, tag: u16) -> bool {
        self.0.iter().any(|field| field.0 == tag)
    }

    /// The space that a sender of `Capabilities` has announced.
    pub fn space(&self) -> Space {
        if self.has(Self::THREE_D) { Space::ThreeD } else { Space::Flat }
    }

    /// These fields, and one more.
    #[must_use]
    pub fn with(mut self, tag: u16, value: &impl Serialize) -> Self {
        self.0.push((tag, to_bytes(value)));
        self
    }

    /// The first field with this tag, if there is one.
    pub fn get<T: DeserializeOwned>(&self, tag: u16) -> Result<Option<T>, WireError> {
        self.0.iter().find(|field| field.0 == tag).map(|field| from_bytes(&field.1)).transpose()
    }
}
