//! Another player's true path, drawn a short delay late from its sparse statuses.
//!
//! A sender speaks whenever our extrapolation of it is about to stray. So if we draw the instant
//! about which every status has had time to arrive, the extrapolation is as good as was promised.

mod arrivals;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub use self::arrivals::Arrivals;
use crate::{
    appearance::{Appearance, Facing},
    geometry::Vec3,
    motion::Course,
    slew::Slewed,
    time::Time,
    tuning::*,
};

/// What one status says.
#[derive(Clone, Copy, Debug)]
pub struct Keyframe {
    /// The instant that it describes, on our clock.
    pub dated: Time,
    /// The course then.
    pub course: Course,
    /// The appearance then.
    pub appearance: Appearance,
    /// Whether the player got there by a teleport.
    pub jumped: bool,
}

/// A player as it was a moment ago.
#[derive(Clone, Copy, Debug)]
pub struct Drawn {
    /// Its position and velocity.
    pub course: Course,
    /// Its appearance.
    pub appearance: Appearance,
    /// How many seconds ago.
    pub delay: f64,
}

/// The path from `begins` on: a keyframe's course, and a difference from it that fades away.
#[derive(Clone, Copy, Debug)]
struct Segment {
    key: Keyframe,
    begins: Time,
    /// Seconds that the difference takes to fade.
    blend: f64,
    offset: Vec3,
    drift: Vec3,
    facing_before: Facing,
}

impl Segment {
    fn exact(key: Keyframe, begins: Time) -> Self {
        let (offset, drift) = (Vec3::ZERO, Vec3::ZERO);
        Self { key, begins, blend: 0.0, offset, drift, facing_before: key.appearance.facing }
    }

    /// A cubic fades the difference, so that neither position nor velocity jumps at either end.
    #[inline]
    fn course(&self, when: Time) -> Course {
        let mut course = self.key.course.after(when.secs_since(self.key.dated));
        let since = when.secs_since(self.begins).max(0.0);
        if since < self.blend {
            let (done, left) = (since / self.blend, 1.0 - since / self.blend);
            let offset = (self.offset * (1.0 + 2.0 * done) + self.drift * since) * (left * left);
            let drift =
                (self.offset * (-6.0 * done / self.blend) + self.drift * (1.0 - 3.0 * done)) * left;
            (course.position, course.velocity) =
                ((course.position + offset).clamped(), (course.velocity + drift).clamped());
        }
        course
    }

    #[inline]
    fn facing(&self, when: Time) -> Facing {
        let share = when.secs_since(self.begins).max(0.0) / FACING_BLEND;
        self.facing_before.towards(self.key.appearance.facing, share)
    }
}

/// One player's recent path, and the delay at which it is drawn.
#[derive(Clone, Debug)]
pub struct Playback {
    /// Oldest first, and never empty.
    segments: VecDeque<Segment>,
    delay: Slewed,
}

impl Playback {
    /// Starts at `key`, with no more delay than there is path for, and works up to `delay` seconds.
    pub fn new(now: Time, key: Keyframe, delay: f64) -> Self {
        let mut start = Slewed::new(now, now.secs_since(key.dated).clamp(0.0, delay));
        start.aim(now, delay);
        Self { segments: [Segment::exact(key, key.dated)].into(), delay: start }
    }

    /// Adds a status, and aims for a new delay. What has been drawn, up to `lead` seconds ahead of
    /// `now`, stays as it was.
    pub fn push(&mut self, now: Time, key: Keyframe, delay: f64, lead: f64) {
        self.delay.aim(now, delay);
        let drawn = now.plus_secs(lead - self.delay.at(now));
        let last = self.segments[self.segments.len() - 1];
        let earliest = drawn.max(last.begins);
        self.segments.push_back(match key.jumped {
            true => Segment::exact(key, earliest.max(key.dated)),
            false => joined(&last, key, earliest),
        });
        let oldest = drawn.plus_secs(-PATH_KEPT);
        while self.segments.len() > MAX_SEGMENTS
            || self.segments.get(1).is_some_and(|next| next.begins < oldest)
        {
            self.segments.pop_front();
        }
    }

    /// The player as it is to be drawn in the frame that is shown at `frame`.
    #[inline]
    pub fn at(&self, frame: Time) -> Drawn {
        let delay = self.delay.at(frame);
        let when = frame.plus_secs(-delay);
        let latest = |has_begun: &dyn Fn(&Segment) -> bool| {
            self.segments.iter().rfind(|segment| has_begun(segment)).unwrap_or(&self.segments[0])
        };
        let segment = latest(&|segment| segment.begins <= when);
        let pose = latest(&|it| it.begins.max(it.key.dated) <= when).key.appearance.pose;
        let appearance = Appearance { facing: segment.facing(when), pose };
        Drawn { course: segment.course(when), appearance, delay }
    }
}

/// Joins a new course to the path at about the instant when the two parted, or as soon after as may be.
fn joined(last: &Segment, key: Keyframe, earliest: Time) -> Segment {
    let old = last.key.course.after(key.dated.secs_since(last.key.dated));
    let (gap, parting) =
        (old.position.distance(key.course.position), old.velocity.distance(key.course.velocity));
    let since_parting = (gap / parting.max(f64::MIN_POSITIVE)).min(LONGEST_BLEND);
    let (corner, half) =
        (key.dated.plus_secs(-since_parting), since_parting.clamp(CORNER.0, CORNER.1));
    let mut begins = corner.plus_secs(-half).max(earliest);
    // A slight correction fades slowly. Begun within a sharper corner, it would drag that out with it.
    let turning = last.course(begins).velocity.distance(old.velocity);
    if turning > parting && last.blend <= 2.0 * CORNER.1 {
        begins = begins.max(last.begins.plus_secs(last.blend));
    }
    let late = begins.secs_since(corner);
    let blend = (half + (-late).max(LATE_BLEND * late)).min(LONGEST_BLEND);
    let (from, to) = (last.course(begins), key.course.after(begins.secs_since(key.dated)));
    let (offset, drift) = (from.position - to.position, from.velocity - to.velocity);
    Segment { key, begins, blend, offset, drift, facing_before: last.facing(begins) }
}
