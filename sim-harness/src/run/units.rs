//! Between a scenario's seconds and a stage's microseconds.

pub(super) fn to_micros(seconds: f64) -> u64 {
    (seconds * 1e6).round() as u64
}

pub(super) fn to_seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}
