//! The memory of an introduction, which keeps it from being repeated too soon.

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    tuning::{LINK_LEAD, REPEATED_INTRODUCTIONS},
};

use crate::tuning::{REPEATS_PER_DOUBLING, SLOWEST_REPEAT};

/// An introduction that a peer has had. It is kept small, since a crowd makes many.
#[derive(Clone, Copy)]
pub struct Told {
    pub other: u64,
    /// When it should dial by what it was told, on our wire clock.
    pub link_at: u32,
    pub session: u16,
    pub repeats: u8,
}

impl Told {
    pub fn key(id: PeerId) -> u64 {
        u128::from_be_bytes(id.into()) as u64 ^ (u128::from_be_bytes(id.into()) >> 64) as u64
    }

    /// Seconds since it should have dialled.
    pub fn overdue(&self, now: Time) -> f64 {
        f64::from(now.wire_clock().wrapping_sub(self.link_at) as i32) * 1e-3
    }

    /// How long overdue it may be, and the other still unlisted, before it is taken for lost.
    ///
    /// `told` is how many its peer has had lately. They take turns, so that the furthest get one too.
    pub fn patience(&self, rtt: f64, told: usize) -> f64 {
        (LINK_LEAD.at(rtt) * f64::from(self.repeats / REPEATS_PER_DOUBLING).exp2())
            .min(SLOWEST_REPEAT)
            .max(told as f64 / REPEATED_INTRODUCTIONS)
    }
}
