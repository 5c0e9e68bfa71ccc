//! What passes within a crowd: its seating from the tracker, and bundles between its members.

mod packer;

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub use self::packer::Packer;
use super::{
    MAX_UNRELIABLE, Motion, Sighting, WireError,
    check::{at_most, clock, numbers},
    codec::Field,
    packing,
};
use crate::{geometry::is_radius, time::Time, transport::MAX_DATAGRAM, world_clock::WorldClock};

/// The most members of one crowd.
pub const MAX_SEATS: usize = 3072;
/// The most news in one message, which then holds that many of the largest states.
pub const MAX_NEWS: usize = 48;
/// The most bytes of snapshots in a bundle, which then fits a datagram even if it is relayed.
pub const MAX_SNAPSHOT_BYTES: usize = MAX_DATAGRAM - 48;

/// The bits of a seat, of a snapshot's clock, and of its count of teleports.
const SEAT_BITS: u32 = 14;
const CLOCK_BITS: u32 = 12;
const TELEPORT_BITS: u32 = 3;
/// The bits of an object's alias.
const ALIAS_BITS: u32 = 24;
/// A snapshot may seem to be so many milliseconds from the future, since clocks differ a little.
const CLOCK_LEAD: u64 = 300;

/// A member's place in its crowd. It differs from those of the last few members that had its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u16")]
pub struct Seat(u16);

impl From<u16> for Seat {
    fn from(bits: u16) -> Self {
        Self(bits % (1 << SEAT_BITS))
    }
}

impl Seat {
    const NUMBERS: u16 = 1 << 12;

    /// The seat of the first member to have this number.
    pub fn first(number: usize) -> Self {
        Self(number as u16 % Self::NUMBERS)
    }

    /// The seat of the next member to have its number.
    #[must_use]
    pub fn successor(self) -> Self {
        Self((self.0 + Self::NUMBERS) % (1 << SEAT_BITS))
    }

    /// Its number. The grid is filled column by column.
    #[inline]
    pub fn number(self) -> usize {
        (self.0 % Self::NUMBERS).into()
    }

    /// Its row, in a grid of so many.
    #[inline]
    pub fn row(self, rows: usize) -> usize {
        self.number() % rows
    }

    /// Its column, in a grid of so many rows.
    #[inline]
    pub fn column(self, rows: usize) -> usize {
        self.number() / rows
    }
}

/// Tells an object from the others of its owner, for as long as one grant lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectAlias(u32);

impl ObjectAlias {
    /// That of the object which was granted with this epoch. No two grants have one epoch.
    pub fn of(epoch: u64) -> Self {
        // Each term counts its epochs from 1, so the odd factor sets the terms far apart.
        let term_offset = ((epoch >> 32) as u32).wrapping_mul(0x9e37_79b1);
        Self((epoch as u32).wrapping_add(term_offset) % (1 << ALIAS_BITS))
    }
}

/// What a tracker tells the members of a crowd.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum News {
    /// The receiver has joined a crowd, whose seats all follow.
    Begun {
        /// Tells this crowd's bundles from those of an earlier one.
        tag: u8,
        /// The receiver's seat.
        seat: Seat,
        /// The receiver's turn.
        turn: u32,
    },
    /// The grid has so many rows from now on.
    Rows(u8),
    /// Somebody has this seat. It is said again if that member's sight or presence changes.
    Seated {
        /// The seat.
        seat: Seat,
        /// Counts the members as they come. Of two, the later one dials.
        turn: u32,
        /// The member.
        sighting: Box<Sighting>,
        /// Its count of teleports, which its snapshots go on from.
        teleports: u8,
    },
    /// A member has left the crowd.
    Vacated {
        /// Its seat.
        seat: Seat,
        /// Whether it has left the world too.
        has_quit: bool,
    },
    /// The state of the member in this seat, with its version.
    State(Seat, u32, Bytes),
    /// The receiver is in no crowd any more.
    Ended,
}

/// What a member has its tracker pass on, to members that it has no link to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Announcement {
    /// Its state, with its version.
    State(u32, Bytes),
    /// An unreliable cast.
    Cast {
        /// The receivers, nearest first.
        seats: Vec<Seat>,
        /// The world's clock in microseconds when the game sent it.
        sent_at: u64,
        /// The message.
        data: Bytes,
    },
}

/// Whether a member's uplink can forward its row to more viewers. The best is the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capacity {
    /// It can.
    #[default]
    Spare,
    /// It is weak, relayed or hidden, and forwards only if nobody else can.
    Lacking,
    /// It has all the viewers that it can serve.
    Full,
}

/// A member, or one of its objects, at one instant. Nothing proves that a forwarded one is what the member said.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snapshot {
    /// The member.
    pub seat: Seat,
    /// Its object, if this is not about the member itself.
    pub object: Option<ObjectAlias>,
    /// The instant, in milliseconds of the world's clock, of which only the last few bits travel.
    pub clock: u16,
    /// Counts its teleports. Of this too only the last bits travel.
    pub teleports: u8,
    /// Whether it can forward.
    pub capacity: Capacity,
    /// How it moves and looks.
    pub motion: Motion,
}

/// Snapshots that travel together: a member's own for its row, or a row's for a viewer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    /// The crowd's tag.
    pub tag: u8,
    /// Counts the bundles to one viewer, and wraps.
    pub number: u8,
    /// The next will follow within so many tenths of a second.
    pub next: u8,
    /// The snapshots.
    pub snapshots: Vec<Snapshot>,
}

/// Asks a member for the bundles of its row, for the next few seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    /// The crowd's tag.
    pub tag: u8,
    /// The number of a bundle that has not come, and so many more that followed it.
    pub missed: Option<(u8, u8)>,
    /// The distance within which the viewer wants subjects told with more care.
    pub near: f32,
}

impl Snapshot {
    /// The clock of a snapshot that is taken at `now`.
    pub fn clock_at(world: &WorldClock, now: Time) -> u16 {
        ((world.micros(now) + 500) / 1000 % (1 << CLOCK_BITS)) as u16
    }

    /// When it was taken, given that this was within the last three seconds.
    #[inline]
    pub fn dated(&self, world: &WorldClock, now: Time) -> Time {
        let micros = world.micros(now) + 1000 * CLOCK_LEAD;
        let millis = (micros / 1000).wrapping_sub(self.clock.into()) % (1 << CLOCK_BITS);
        now - Duration::from_micros(
            (1000 * millis + micros % 1000).saturating_sub(1000 * CLOCK_LEAD),
        )
    }

    /// By how many teleports it is ahead of this count; negative if it is behind.
    #[inline]
    pub fn teleports_since(&self, count: u8) -> i8 {
        let unused = u8::BITS - TELEPORT_BITS;
        ((self.teleports.wrapping_sub(count) << unused) as i8) >> unused
    }
}

impl Field for Bundle {
    fn put(&self, out: &mut Vec<u8>) {
        packing::put(self, out);
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, WireError> {
        packing::take(bytes)
    }
}

impl Bundle {
    pub(super) fn check(&self) -> Result<(), WireError> {
        numbers(self.snapshots.iter().all(|it| it.motion.course.is_valid()))
    }
}

impl Subscription {
    pub(super) fn check(&self) -> Result<(), WireError> {
        numbers(is_radius(self.near.into()))
    }
}

impl News {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Rows(rows) => numbers(*rows > 0),
            Self::Seated { sighting, .. } => sighting.check(),
            Self::State(.., data) => at_most("data", data.len(), MAX_UNRELIABLE),
            Self::Begun { .. } | Self::Vacated { .. } | Self::Ended => Ok(()),
        }
    }
}

impl Announcement {
    pub(super) fn check(&self) -> Result<(), WireError> {
        let (Self::State(_, data) | Self::Cast { data, .. }) = self;
        if let Self::Cast { seats, sent_at, .. } = self {
            at_most("list", seats.len(), MAX_SEATS).and(clock(*sent_at))?;
        }
        at_most("data", data.len(), MAX_UNRELIABLE)
    }
}
