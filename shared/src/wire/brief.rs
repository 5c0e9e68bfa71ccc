//! A status in about two thirds of the bytes.

use serde::{Deserialize, Serialize};

use super::{Signals, Status, StatusMessage};
use crate::{
    appearance::Appearance,
    geometry::Vec3,
    motion::{Course, Interest, Mover},
};

/// A status that is not to be forwarded, from a peer whose sight and presence are as it greeted with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    // Counters are mostly large, and would take a byte more as variable-length integers.
    seq: [u8; 2],
    clock: [u8; 4],
    ground: [f32; 2],
    velocity: Option<[f32; 2]>,
    /// The height, and its velocity.
    height: Option<[f32; 2]>,
    teleports: u8,
    signals: Signals,
    next: u8,
    /// The sender's facing and pose, if it has set any.
    pub appearance: Option<Appearance>,
}

impl Brief {
    /// None if single precision would move the position by more than `tolerance`.
    pub fn of(message: &StatusMessage, appearance: Appearance, tolerance: f64) -> Option<Self> {
        let StatusMessage { status, hops, signals, next } = *message;
        let Course { position, velocity } = status.mover.course;
        let unless_zero = |pair: [f64; 2]| (pair != [0.0; 2]).then(|| pair.map(|it| it as f32));
        let brief = Self {
            seq: status.seq.to_le_bytes(),
            clock: status.clock.to_le_bytes(),
            ground: [position.x as f32, position.y as f32],
            velocity: unless_zero([velocity.x, velocity.y]),
            height: unless_zero([position.z, velocity.z]),
            teleports: status.teleports,
            signals,
            next,
            appearance: (appearance != Appearance::default()).then_some(appearance),
        };
        let course = brief.course();
        (hops == 0 && course.is_valid() && course.position.distance(position) <= tolerance)
            .then_some(brief)
    }

    pub(super) fn course(&self) -> Course {
        let [[x, y], [vx, vy], [z, vz]] = [Some(self.ground), self.velocity, self.height]
            .map(|it| it.unwrap_or_default().map(f64::from));
        Course::new(Vec3::new(x, y, z), Vec3::new(vx, vy, vz))
    }

    /// The whole message, given the interest that its author last said.
    pub fn expand(&self, interest: Interest) -> StatusMessage {
        let status = Status {
            seq: u16::from_le_bytes(self.seq),
            clock: u32::from_le_bytes(self.clock),
            mover: Mover::new(self.course(), interest),
            teleports: self.teleports,
        };
        StatusMessage { status, hops: 0, signals: self.signals, next: self.next }
    }
}
