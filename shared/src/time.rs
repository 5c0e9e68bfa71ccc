//! The time that drivers hand to the cores.

use std::{
    ops::{Add, AddAssign, Sub},
    time::Duration,
};

/// Microseconds on one machine's monotonic clock. No two machines share an origin.
///
/// Arithmetic saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    /// Where drivers start their clocks, so that ages can be subtracted from the first instant.
    pub const START: Self = Self(1_000_000_000);
    /// Earlier than any clock reads: a deadline that is already due.
    pub const EARLIEST: Self = Self(0);
    /// Later than any deadline.
    pub const NEVER: Self = Self(u64::MAX);

    /// Seconds from `earlier` to this time; negative if `earlier` is later.
    #[inline]
    pub fn secs_since(self, earlier: Self) -> f64 {
        self.0.wrapping_sub(earlier.0) as i64 as f64 * 1e-6
    }

    /// This time, moved by seconds of either sign.
    #[inline]
    pub fn plus_secs(self, seconds: f64) -> Self {
        Self(self.0.saturating_add_signed((seconds * 1e6) as i64))
    }

    /// The wrapping microsecond clock that a request for the world's time carries.
    pub fn wire_micros(self) -> u32 {
        self.0 as u32
    }

    /// The wrapping millisecond clock that statuses carry.
    #[inline]
    pub fn wire_clock(self) -> u32 {
        (self.0 / 1000) as u32
    }
}

#[inline]
fn micros(span: Duration) -> u64 {
    span.as_secs().saturating_mul(1_000_000).saturating_add(span.subsec_micros().into())
}

impl Add<Duration> for Time {
    type Output = Self;

    #[inline]
    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(micros(span)))
    }
}

impl AddAssign<Duration> for Time {
    #[inline]
    fn add_assign(&mut self, span: Duration) {
        *self = *self + span;
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    #[inline]
    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(micros(span)))
    }
}

impl Sub for Time {
    type Output = Duration;

    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}
