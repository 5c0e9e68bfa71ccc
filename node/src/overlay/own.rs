//! This peer's own motion, and the statuses made from it.

use neighbourcast_shared::{
    motion::Mover,
    motion::{Course, Interest},
    time::Time,
    wire::Status,
};

use crate::{
    position::{Position, Velocity},
    tuning::{LONGEST_WINDOW, SHORTEST_WINDOW, STOP_SLACK, STOP_WINDOWS},
};

#[derive(Debug)]
pub(crate) struct Own {
    pub interest: Interest,
    pub teleports: u8,
    course: Course,
    moved: Time,
    /// An estimated velocity ends here, unless another move comes first.
    stops: Time,
    /// The start of the window over which velocity is being estimated.
    anchor: (Option<Time>, Position),
    /// Whether the window before this one also held motion.
    under_way: bool,
    seq: u16,
}

impl Own {
    pub fn new(now: Time, at: Position, interest: Interest, seq: u16) -> Self {
        Self {
            interest,
            teleports: 0,
            course: at.moving(Velocity::default()),
            moved: now,
            stops: now,
            anchor: (None, at),
            under_way: false,
            seq,
        }
    }

    #[inline]
    pub fn course(&self, now: Time) -> Course {
        if now >= self.stops {
            return Course::new(self.course.position, Velocity::default());
        }
        self.course.after(now.secs_since(self.moved))
    }

    #[inline]
    pub fn mover(&self, now: Time) -> Mover {
        Mover::new(self.course(now), self.interest)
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

    pub fn teleport(&mut self, now: Time, to: Position) {
        let teleports = self.teleports.wrapping_add(1);
        *self = Self { teleports, ..Self::new(now, to, self.interest, self.seq) };
    }

    pub fn move_to(&mut self, now: Time, to: Position, velocity: Option<Velocity>) {
        let leap = self
            .course(now)
            .ground()
            .distance(to.ground())
            .min(self.course.ground().distance(to.ground()));
        if leap > self.interest.scale() && self.interest.scale() > 0.0 {
            self.teleport(now, to);
        }
        self.course = match velocity {
            Some(velocity) => {
                (self.stops, self.anchor, self.under_way) = (Time::NEVER, (Some(now), to), true);
                to.moving(velocity)
            }
            None => self.estimate(now, to),
        };
        self.moved = now;
    }

    fn estimate(&mut self, now: Time, to: Position) -> Course {
        let window = self.anchor.0.map_or(f64::INFINITY, |start| now.secs_since(start));
        if window < SHORTEST_WINDOW {
            let velocity = self.course(now).velocity;
            self.stops = self.stops.min(now.plus_secs(LONGEST_WINDOW));
            return Course::new(to, velocity);
        }
        let in_motion = window <= LONGEST_WINDOW;
        let velocity = Velocity::default().plus(to.plus(self.anchor.1, -1.0), 1.0 / window);
        let course = to.moving(velocity);
        // One window alone may be two placements in quick succession.
        let trusted = in_motion && self.under_way && course.is_valid();
        self.stops = if trusted { now.plus_secs(STOP_WINDOWS * window + STOP_SLACK) } else { now };
        (self.anchor, self.under_way) = ((Some(now), to), in_motion);
        if trusted { course } else { to.moving(Velocity::default()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own() -> Own {
        let interest = Interest::new(100.0, 0.0);
        Own::new(Time::START, Position::default(), interest, u16::MAX)
    }

    fn at(seconds: f64) -> Time {
        Time::START.plus_secs(seconds)
    }

    #[test]
    fn velocity_is_estimated_from_frames_and_falls_to_zero_when_they_stop() {
        let mut own = own();
        for frame in 0..=60 {
            let t = f64::from(frame) / 60.0;
            own.move_to(at(t), Position::new(30.0 * t, 0.0), None);
        }
        assert!((own.course(at(1.0)).speed() - 30.0).abs() < 0.01);
        assert_eq!(own.course(at(1.3)), Position::new(30.0, 0.0).moving(Velocity::default()));
    }

    #[test]
    fn two_placements_are_not_motion() {
        let mut own = own();
        own.move_to(at(5.0), Position::new(10.0, 0.0), None);
        own.move_to(at(5.1), Position::new(60.0, 0.0), None);
        assert_eq!(own.course(at(5.15)).speed(), 0.0);
    }

    #[test]
    fn a_leap_beyond_sight_is_a_teleport() {
        let mut own = own();
        own.move_to(at(1.0), Position::new(99.0, 0.0), None);
        assert_eq!(own.teleports, 0);
        own.move_to(at(1.1), Position::new(500.0, 0.0), None);
        assert_eq!((own.teleports, own.course(at(1.1)).speed()), (1, 0.0));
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
