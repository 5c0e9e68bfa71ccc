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
    attachment::{Attachment, Placement},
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

impl Keyframe {
    /// Its course at `when`, on its parent if it has one.
    #[inline]
    fn local_course(&self, when: Time) -> Course {
        let course = self.appearance.attachment.map_or(self.course, |it| it.local().course);
        course.after(when.secs_since(self.dated))
    }

    #[inline]
    fn local(&self, when: Time) -> Placement {
        Placement::local(self.course, &self.appearance).after(when.secs_since(self.dated))
    }
}

/// A subject as it was a moment ago.
///
/// Of one that is attached, only the attachment is exact. It has yet to be composed with its parent.
#[derive(Clone, Copy, Debug)]
pub struct Drawn {
    /// Its position and velocity.
    pub course: Course,
    /// Its appearance.
    pub appearance: Appearance,
    /// How many seconds ago.
    pub delay: f64,
}

/// A change of parent that is still being eased into.
#[derive(Clone, Copy, Debug)]
pub struct Reframing {
    /// How many seconds ago it was drawn.
    pub ago: f64,
    /// The subject at that instant in the old frame.
    pub before: Drawn,
    /// The same in the new one.
    pub after: Drawn,
}

/// What is left of a difference in position and velocity, so many seconds into a blend.
///
/// A cubic fades it, so that neither jumps at either end.
#[inline]
fn faded((offset, drift): (Vec3, Vec3), since: f64, blend: f64) -> (Vec3, Vec3) {
    let done = since / blend;
    let left = 1.0 - done;
    (
        (offset * (1.0 + 2.0 * done) + drift * since) * (left * left),
        (offset * (-6.0 * done / blend) + drift * (1.0 - 3.0 * done)) * left,
    )
}

/// Where a viewer draws a mover between two courses that are so many seconds apart, `since` seconds after the first.
pub fn between(from: Course, to: Course, seconds: f64, since: f64) -> Vec3 {
    let start = to.after(-seconds);
    let difference = (from.position - start.position, from.velocity - start.velocity);
    start.after(since).position + faded(difference, since, seconds).0
}

/// The path from `begins` on: a keyframe's placement, and a difference from it that fades away.
#[derive(Clone, Copy, Debug)]
struct Segment {
    key: Keyframe,
    begins: Time,
    /// Seconds that the difference takes to fade.
    blend: f64,
    offset: Vec3,
    drift: Vec3,
    twist: Facing,
    /// Seconds that the twist takes to fade.
    untwisting: f64,
}

impl Segment {
    fn exact(key: Keyframe, begins: Time) -> Self {
        let twist = Facing::default();
        Self {
            key,
            begins,
            blend: 0.0,
            offset: Vec3::ZERO,
            drift: Vec3::ZERO,
            twist,
            untwisting: FACING_BLEND,
        }
    }

    /// Leaves `last` at `begins`, and has reached `key` so many seconds later.
    fn blended(last: &Self, key: Keyframe, begins: Time, blend: f64) -> Self {
        let from = last.local(begins);
        let to = key.local(begins);
        let offset = from.course.position - to.course.position;
        let drift = from.course.velocity - to.course.velocity;
        let twist = from.facing.compose(to.facing.inverse());
        Self { key, begins, blend, offset, drift, twist, untwisting: FACING_BLEND }
    }

    /// Whether a keyframe is in the same frame, with no jump between.
    fn goes_on_to(&self, key: &Keyframe) -> bool {
        !key.jumped && key.appearance.parent() == self.key.appearance.parent()
    }

    #[inline]
    fn course(&self, when: Time) -> Course {
        let mut course = self.key.local_course(when);
        let since = when.secs_since(self.begins).max(0.0);
        if since < self.blend {
            let (offset, drift) = faded((self.offset, self.drift), since, self.blend);
            course.position = (course.position + offset).clamped();
            course.velocity = (course.velocity + drift).clamped();
        }
        course
    }

    #[inline]
    fn local(&self, when: Time) -> Placement {
        let Placement { facing, spin, .. } = self.key.local(when);
        let share = when.secs_since(self.begins).max(0.0) / self.untwisting;
        let twist = self.twist.towards(Facing::default(), share);
        Placement::new(self.course(when), twist.compose(facing), spin)
    }

    #[inline]
    fn drawn(&self, when: Time, delay: f64) -> Drawn {
        let Keyframe { dated, course, appearance, .. } = self.key;
        let local = self.local(when);
        let Some(parent) = appearance.parent() else {
            let appearance = Appearance { facing: local.facing, ..appearance };
            return Drawn { course: local.course, appearance, delay };
        };
        let attachment = Some(Attachment::new(parent, local));
        let age = when.secs_since(dated);
        let appearance = Appearance { attachment, ..appearance.after(age) };
        Drawn { course: course.after(age), appearance, delay }
    }
}

/// One player's recent path, and the delay at which it is drawn.
#[derive(Clone, Debug)]
pub struct Playback {
    /// Oldest first, and never empty.
    segments: VecDeque<Segment>,
    delay: Slewed,
    /// Whether it has been forwarded in a crowd, where its delay changes by much.
    is_hurried: bool,
}

impl Playback {
    /// Starts at `key`, with no more delay than there is path for, and works up to `delay` seconds.
    pub fn new(now: Time, key: Keyframe, delay: f64) -> Self {
        let mut start = Slewed::new(now, now.secs_since(key.dated).clamp(0.0, delay));
        start.aim(now, delay);
        Self { segments: [Segment::exact(key, key.dated)].into(), delay: start, is_hurried: false }
    }

    /// Adds a status, and aims for a new delay. What has been drawn, up to `lead` seconds ahead of
    /// `now`, stays as it was.
    pub fn push(&mut self, now: Time, key: Keyframe, delay: f64, lead: f64) {
        self.aim(now, delay);
        let drawn = now.plus_secs(lead - self.delay.at(now));
        let last = self.last();
        let earliest = drawn.max(last.begins);
        let segment = match last.goes_on_to(&key) {
            true => joined(last, key, earliest),
            false => Segment::exact(key, earliest.max(key.dated)),
        };
        self.append(now, segment, MAX_SEGMENTS);
    }

    /// As [`Self::push`], for a snapshot that was taken at a fixed rate and not at a turn.
    ///
    /// Nothing says where the path bent since the last, so it is drawn as one curve between the two.
    pub fn interpolate(&mut self, now: Time, key: Keyframe, delay: f64, lead: f64) {
        self.hurry_to(now, delay);
        let drawn = now.plus_secs(lead - self.delay.at(now));
        let last = self.last();
        let begins = drawn.max(last.begins).max(last.key.dated.min(key.dated));
        let span = key.dated.secs_since(begins).max(0.0);
        let segment = match last.goes_on_to(&key) {
            true => {
                let blend = span.max(SHORTEST_CURVE);
                Segment { untwisting: blend, ..Segment::blended(last, key, begins, blend) }
            }
            false => {
                Segment::exact(key, begins.plus_secs(span - (span / 2.0).min(LONGEST_JUMP_LEAD)))
            }
        };
        self.append(now, segment, MAX_SEGMENTS);
    }

    /// Aims for a new delay, and from now on covers a great change of it quickly.
    pub fn hurry_to(&mut self, now: Time, delay: f64) {
        self.is_hurried = true;
        self.aim(now, delay);
    }

    #[inline]
    fn aim(&mut self, now: Time, delay: f64) {
        let hurries = self.is_hurried && (delay - self.delay.at(now)).abs() > HURRIED_BEYOND;
        self.delay.aim_at_rate(now, delay, if hurries { HURRIED_SLEW } else { SLEW });
    }

    /// Adds what is known exactly, unless the path so far comes within `precision` of it.
    ///
    /// The path was last known to be right at `since`. If that was a frame ago, the two are joined.
    #[inline]
    pub fn record(&mut self, mut key: Keyframe, mut since: Time, precision: f64) {
        let last = self.last().key;
        let reckoned = last.local(key.dated);
        let truth = key.local(key.dated);
        let is_continuous = !key.jumped && last.appearance.parent() == key.appearance.parent();
        let is_reckoned = is_continuous
            && last.appearance.pose == key.appearance.pose
            && reckoned.is_at_rest() == truth.is_at_rest()
            && reckoned.course.position.distance(truth.course.position) <= precision
            && reckoned.facing.angle_to(truth.facing) <= TURN_PRECISION;
        if is_reckoned {
            return;
        }
        // The calls of one frame make one key.
        let is_same_frame = key.dated.secs_since(last.dated) <= CALL_JITTER;
        if is_continuous && is_same_frame && self.segments.len() > 1 {
            since = self.last().begins;
            key.jumped = last.jumped;
            self.segments.pop_back();
        }
        let last = self.last();
        let frame = key.dated.secs_since(since);
        let segment = match last.goes_on_to(&key) && frame <= LONGEST_TICK {
            true => Segment::blended(last, key, since, frame),
            false => Segment::exact(key, key.dated),
        };
        self.append(key.dated, segment, MAX_OWN_SEGMENTS);
    }

    fn append(&mut self, now: Time, segment: Segment, most: usize) {
        let oldest = now.plus_secs(-PATH_KEPT.max(self.delay.at(now) + REFRAMING_BLEND));
        while self.segments.len() >= most
            || self.segments.get(1).is_some_and(|next| next.begins < oldest)
        {
            self.segments.pop_front();
        }
        self.segments.push_back(segment);
    }

    #[inline]
    fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    /// The seconds by which the frame that is shown at `frame` is drawn late.
    #[inline]
    pub fn delay(&self, frame: Time) -> f64 {
        self.delay.at(frame)
    }

    /// The subject as it is to be drawn in the frame that is shown at `frame`.
    #[inline]
    pub fn at(&self, frame: Time) -> Drawn {
        self.delayed(frame, self.delay(frame))
    }

    /// The subject as it was so many seconds before `frame`.
    #[inline]
    pub fn delayed(&self, frame: Time, delay: f64) -> Drawn {
        let when = frame.plus_secs(-delay);
        let latest = |has_begun: &dyn Fn(&Segment) -> bool| {
            self.segments.iter().rfind(|segment| has_begun(segment)).unwrap_or(&self.segments[0])
        };
        let mut drawn = latest(&|segment| segment.begins <= when).drawn(when, delay);
        drawn.appearance.pose =
            latest(&|it| it.begins.max(it.key.dated) <= when).key.appearance.pose;
        drawn
    }

    /// The keyframe that is dated nearest to an instant, and how many teleports have followed it.
    pub fn key_near(&self, when: Time) -> (Keyframe, usize) {
        let apart = |at: &usize| self.segments[*at].key.dated.0.abs_diff(when.0);
        let nearest = (0..self.segments.len()).min_by_key(apart).unwrap_or(0);
        let later = self.segments.range(nearest + 1..);
        (self.segments[nearest].key, later.filter(|it| it.key.jumped).count())
    }

    /// The changes of parent that are still being eased into at that instant.
    pub fn reframings(&self, frame: Time, delay: f64) -> impl Iterator<Item = Reframing> {
        let when = frame.plus_secs(-delay);
        let pairs = self.segments.iter().zip(self.segments.iter().skip(1)).rev();
        pairs
            .skip_while(move |(_, new)| new.begins > when)
            .take_while(move |(_, new)| {
                when.secs_since(new.begins) < REFRAMING_BLEND && !new.key.jumped
            })
            .filter(|(old, new)| old.key.appearance.parent() != new.key.appearance.parent())
            .map(move |(old, new)| Reframing {
                ago: when.secs_since(new.begins),
                before: old.drawn(new.begins, delay),
                after: new.drawn(new.begins, delay),
            })
    }

    /// Whether it was attached at any time that a rewind from `now` can reach.
    pub fn was_attached(&self, now: Time) -> bool {
        let oldest = now.plus_secs(-PATH_KEPT.max(self.delay(now) + REFRAMING_BLEND));
        let mut ends = Time::NEVER;
        self.segments.iter().rev().any(|it| {
            std::mem::replace(&mut ends, it.begins) > oldest
                && it.key.appearance.attachment.is_some()
        })
    }

    /// Whether every frame from `frame` on draws it alike, in its parent's frame if it has one.
    pub fn is_settled(&self, frame: Time) -> bool {
        let last = self.last();
        let since = frame.secs_since(last.begins.max(last.key.dated)) - self.delay(frame);
        since >= LONGEST_BLEND.max(REFRAMING_BLEND) && last.key.local(frame).is_at_rest()
    }
}

/// Joins a new course to the path at about the instant when the two parted, or as soon after as may be.
fn joined(last: &Segment, key: Keyframe, earliest: Time) -> Segment {
    let old = last.key.local_course(key.dated);
    let new = key.local_course(key.dated);
    let gap = old.position.distance(new.position);
    let parting = old.velocity.distance(new.velocity);
    let since_parting = (gap / parting.max(f64::MIN_POSITIVE)).min(LONGEST_BLEND);
    let corner = key.dated.plus_secs(-since_parting);
    let half = since_parting.clamp(CORNER.0, CORNER.1);
    let mut begins = corner.plus_secs(-half).max(earliest);
    // A slight correction fades slowly. Begun within a sharper corner, it would drag that out with it.
    let turning = last.course(begins).velocity.distance(old.velocity);
    if turning > parting && last.blend <= 2.0 * CORNER.1 {
        begins = begins.max(last.begins.plus_secs(last.blend));
    }
    let late = begins.secs_since(corner);
    let blend = (half + (-late).max(LATE_BLEND * late)).min(LONGEST_BLEND);
    Segment::blended(last, key, begins, blend)
}
