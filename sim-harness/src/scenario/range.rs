//! The values that parameters may take.

/// The least and the greatest number allowed.
pub(crate) type Range = (f64, f64);

/// The most peers in a scenario.
pub(crate) const MAX_PEERS: usize = 250_000;
/// The shortest measured time: one sample.
pub(crate) const MIN_SECONDS: f64 = 0.1;
/// The longest measured time, and the longest warm-up: a day.
pub(crate) const MAX_SECONDS: f64 = 86_400.0;

pub(super) const ANY: Range = (0.0, f64::INFINITY);
pub(super) const SHARE: Range = (0.0, 1.0);
pub(super) const LENGTH: Range = (1e-6, 1e12);
pub(super) const LENGTH_OR_ZERO: Range = (0.0, LENGTH.1);
pub(super) const MILLISECONDS: Range = (0.0, 10_000.0);
pub(super) const BYTE_RATE: Range = (1000.0, 4e9);
