//! A peer's status, and the few bytes in which it travels.

use serde::{Deserialize, Serialize};

use super::{WireError, codec::Field};
use crate::{
    appearance::Appearance,
    geometry::Vec3,
    motion::{Course, Interest, Mover},
};

/// A peer's account of itself at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Counts this session's statuses, and wraps.
    pub seq: u16,
    /// That instant, in wrapping milliseconds of the peer's own clock.
    pub clock: u32,
    /// Its course and interest.
    pub mover: Mover,
    /// Counts its teleports, and wraps.
    pub teleports: u8,
}

impl Status {
    /// Whether this was made after `other`, in the same session.
    ///
    /// The clock decides first: a link can idle through any number of sequence numbers.
    #[inline]
    pub fn is_newer_than(&self, other: &Self) -> bool {
        let later = self.clock.wrapping_sub(other.clock) as i32;
        later > 0 || later == 0 && self.seq.wrapping_sub(other.seq) as i16 > 0
    }
}

/// Whether a count that wraps is past another.
#[inline]
pub fn is_later(count: u32, other: u32) -> bool {
    count.wrapping_sub(other) as i32 > 0
}

/// A status from its own author, with what it asks of the receiver and promises it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StatusMessage {
    /// The status.
    pub status: Status,
    /// The sender's facing and pose.
    pub appearance: Appearance,
    /// How many times it may be forwarded.
    pub hops: u8,
    /// What the sender asks of the receiver.
    pub signals: Signals,
    /// The next status will follow within this many tenths of a second; 0 promises none.
    pub next: u8,
}

/// What a status asks of its receiver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signals(u8);

impl Signals {
    /// Nothing is asked.
    pub const NONE: Self = Self(0);
    /// The sender wants the receiver's statuses.
    pub const WANT: Self = Self(1);
    /// The sender wants one at once.
    pub const ASK: Self = Self(2);
    /// The sender has no tracker, and wants hints in its place.
    pub const LOST: Self = Self(4);

    /// Whether `signal` is among these.
    #[inline]
    pub fn has(self, signal: Self) -> bool {
        self.0 & signal.0 != 0
    }

    /// These, with `signal` set or cleared.
    #[inline]
    #[must_use]
    pub fn with(self, signal: Self, set: bool) -> Self {
        Self(if set { self.0 | signal.0 } else { self.0 & !signal.0 })
    }
}

// Each flag says that a part is there which most statuses do without.
const DOUBLE_PRECISION: u8 = 1;
const GROUND_VELOCITY: u8 = 2;
const HEIGHT: u8 = 4;
const WHOLE_INTEREST: u8 = 8;
const APPEARANCE: u8 = 16;
const SIGNALS: u8 = 32;
const HOPS: u8 = 64;
/// The commonest signal needs no byte of its own.
const WANTS: u8 = 128;

/// The position that a status carries in half the bytes.
pub fn single_precision(position: Vec3) -> Vec3 {
    position.map(|it| f64::from(it as f32))
}

impl Field for StatusMessage {
    fn put(&self, out: &mut Vec<u8>) {
        let Status { seq, clock, mover: Mover { course, interest }, teleports } = self.status;
        let Course { position, velocity } = course;
        let is_double = single_precision(position) != position;
        let parts = [
            (DOUBLE_PRECISION, is_double),
            (GROUND_VELOCITY, velocity.x != 0.0 || velocity.y != 0.0),
            (HEIGHT, position.z != 0.0 || velocity.z != 0.0),
            (WHOLE_INTEREST, interest != Interest::new(interest.sight, 0.0)),
            (APPEARANCE, self.appearance != Appearance::default()),
            (SIGNALS, self.signals.with(Signals::WANT, false) != Signals::NONE),
            (HOPS, self.hops > 0),
            (WANTS, self.signals.has(Signals::WANT)),
        ];
        let flags: u8 = parts.iter().filter(|part| part.1).map(|part| part.0).sum();
        let has = |flag: u8| flags & flag != 0;
        let put_coordinate = |it: f64, out: &mut Vec<u8>| match is_double {
            true => it.put(out),
            false => (it as f32).put(out),
        };
        // Counters are mostly large, and would take a byte more as variable-length integers.
        (flags, seq.to_le_bytes(), clock.to_le_bytes(), teleports, self.next).put(out);
        put_coordinate(position.x, out);
        put_coordinate(position.y, out);
        if has(GROUND_VELOCITY) {
            (velocity.x as f32, velocity.y as f32).put(out);
        }
        if has(HEIGHT) {
            put_coordinate(position.z, out);
            (velocity.z as f32).put(out);
        }
        match has(WHOLE_INTEREST) {
            true => interest.put(out),
            false => interest.sight.put(out),
        }
        if has(APPEARANCE) {
            self.appearance.put(out);
        }
        if has(SIGNALS) {
            self.signals.put(out);
        }
        if has(HOPS) {
            self.hops.put(out);
        }
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, WireError> {
        fn optional<T: Field + Default>(is_there: bool, bytes: &mut &[u8]) -> Result<T, WireError> {
            if is_there { T::take(bytes) } else { Ok(T::default()) }
        }
        let (flags, seq, clock, teleports, next) = <(u8, [u8; 2], [u8; 4], u8, u8)>::take(bytes)?;
        let has = |flag: u8| flags & flag != 0;
        let coordinate = |bytes: &mut &[u8]| match has(DOUBLE_PRECISION) {
            true => f64::take(bytes),
            false => f32::take(bytes).map(f64::from),
        };
        let x = coordinate(bytes)?;
        let y = coordinate(bytes)?;
        let (vx, vy): (f32, f32) = optional(has(GROUND_VELOCITY), bytes)?;
        let z = if has(HEIGHT) { coordinate(bytes)? } else { 0.0 };
        let vz: f32 = optional(has(HEIGHT), bytes)?;
        let interest = match has(WHOLE_INTEREST) {
            true => Interest::take(bytes)?,
            false => Interest::new(f32::take(bytes)?, 0.0),
        };
        let appearance = optional(has(APPEARANCE), bytes)?;
        let signals: Signals = optional(has(SIGNALS), bytes)?;
        let hops = optional(has(HOPS), bytes)?;
        let course = Course::new(Vec3::new(x, y, z), Vec3::new(vx.into(), vy.into(), vz.into()));
        let status = Status {
            seq: u16::from_le_bytes(seq),
            clock: u32::from_le_bytes(clock),
            mover: Mover::new(course, interest),
            teleports,
        };
        Ok(Self {
            status,
            appearance,
            hops,
            signals: signals.with(Signals::WANT, has(WANTS)),
            next,
        })
    }
}
