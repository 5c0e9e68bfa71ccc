//! What this peer moves, which is its player or an object that it owns, and the statuses made from that.

use neighbourcast_shared::{
    appearance::{Appearance, Facing, MAX_POSE, Pose},
    geometry::Vec3,
    motion::{Course, Interest, Mover},
    own_motion::OwnMotion,
    time::Time,
    tuning::PRECISION_SHARE,
    wire::Status,
};

use crate::{
    error::InputError,
    position::Up,
    tuning::{APPEARANCE_DELAY, COARSEST_PRECISION},
};

/// A facing that the game gave in its own axes.
pub(crate) fn facing_of(up: Up, quaternion: [f64; 4]) -> Result<Facing, InputError> {
    let range = "a finite quaternion that is not all zeros";
    Facing::new(up.rotation(quaternion)).ok_or(InputError::OutOfRange { what: "a facing", range })
}

pub(crate) fn pose_of(text: &str) -> Result<Pose, InputError> {
    Pose::new(text).ok_or(InputError::TooLarge {
        what: "the pose",
        length: text.len(),
        limit: MAX_POSE,
    })
}

#[derive(Debug)]
pub(crate) struct Own {
    pub interest: Interest,
    /// As the game set it.
    pub precision: Option<f64>,
    pub teleports: u8,
    pub appearance: Appearance,
    pub motion: OwnMotion,
    /// When the strategy must hear of a change that comes with no move.
    pub changes_at: Option<Time>,
    seq: u16,
}

impl Own {
    pub fn new(now: Time, at: Vec3, interest: Interest, precision: Option<f64>, seq: u16) -> Self {
        let (appearance, motion) = (Appearance::default(), OwnMotion::new(now, at));
        Self { interest, precision, teleports: 0, appearance, motion, changes_at: None, seq }
    }

    #[inline]
    pub fn course(&self, now: Time) -> Course {
        self.motion.course(now)
    }

    #[inline]
    pub fn mover(&self, now: Time) -> Mover {
        Mover::new(self.course(now), self.interest)
    }

    /// The error allowed beside us, for a viewer that sees us from as far as `reach`.
    #[inline]
    pub fn precision_for(&self, reach: f64) -> f64 {
        self.precision.unwrap_or_else(|| match self.interest.scale() {
            0.0 => PRECISION_SHARE * reach,
            scale => (PRECISION_SHARE * scale).min(COARSEST_PRECISION * reach),
        })
    }

    pub fn status(&mut self, now: Time) -> Status {
        self.seq = self.seq.wrapping_add(1);
        Status {
            seq: self.seq,
            clock: now.wire_clock(),
            mover: self.mover(now),
            teleports: self.teleports,
        }
    }

    pub fn teleport(&mut self, now: Time, to: Vec3) {
        (self.motion, self.teleports) = (OwnMotion::new(now, to), self.teleports.wrapping_add(1));
    }

    pub fn move_to(&mut self, now: Time, to: Vec3, velocity: Option<Vec3>) {
        let (scale, space) = (self.interest.scale(), self.interest.space);
        let leap = |from: Vec3| space.project(to - from).length();
        if scale > 0.0
            && leap(self.course(now).position).min(leap(self.motion.last_position())) > scale
        {
            self.teleport(now, to);
        }
        match velocity {
            Some(velocity) => self.motion.set(now, to, velocity),
            None if self.motion.move_to(now, to, self.precision_for(scale)) => {
                self.teleports = self.teleports.wrapping_add(1);
            }
            None => {}
        }
    }

    pub fn set_appearance(&mut self, now: Time, appearance: Appearance) {
        if std::mem::replace(&mut self.appearance, appearance) != appearance {
            self.changes_at =
                Some(self.changes_at.unwrap_or(Time::NEVER).min(now + APPEARANCE_DELAY));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own() -> Own {
        Own::new(Time::START, Vec3::ZERO, Interest::new(100.0, 0.0), None, u16::MAX)
    }

    #[test]
    fn a_leap_beyond_sight_is_a_teleport_even_with_a_velocity() {
        let (mut own, velocity) = (own(), Some(Vec3::new(1.0, 0.0, 0.0)));
        own.move_to(Time::START, Vec3::new(99.0, 0.0, 0.0), velocity);
        assert_eq!(own.teleports, 0);
        own.move_to(Time::START, Vec3::new(500.0, 0.0, 0.0), velocity);
        assert_eq!(own.teleports, 1);
    }

    #[test]
    fn the_default_precision_suits_a_short_sighted_viewer() {
        assert_eq!([100.0, 2.0].map(|reach| own().precision_for(reach)), [0.05, 0.02]);
    }

    #[test]
    fn statuses_stay_in_order_when_the_sequence_and_the_clock_wrap() {
        let mut own = own();
        own.seq = u16::MAX - 1;
        let wrap = Time(1000 << 32);
        let statuses = [Time(wrap.0 - 1), Time(wrap.0 - 1), wrap].map(|now| own.status(now));
        assert_eq!(statuses.map(|status| status.seq), [u16::MAX, 0, 1]);
        assert!(statuses.windows(2).all(|pair| pair[1].is_newer_than(&pair[0])));
        assert!(!statuses[0].is_newer_than(&statuses[2]));
    }
}
