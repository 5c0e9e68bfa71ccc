//! The path of an object that another peer owns.

use neighbourcast_shared::{
    appearance::Appearance,
    attachment::Placement,
    geometry::Vec3,
    motion::Course,
    playback::{Keyframe, Playback},
    time::Time,
};

use super::tuning::{FORWARDED_EXTRAPOLATION, LONGEST_EXTRAPOLATION};
use crate::object::ObjectLeftReason;

pub(super) struct Replica {
    /// The owner's last word.
    pub last: Keyframe,
    /// Its instant. `last` moves on from that if the object is stopped for silence.
    pub heard: Time,
    /// The owner's count of teleports; none if the object has changed hands since.
    pub teleports: Option<u8>,
    /// When it goes, and why, if it is neither streamed nor shown.
    pub expires: Option<(Time, ObjectLeftReason)>,
    /// Whether its owner streams it to us.
    pub is_streamed: bool,
    /// Which registry shows it to us. In a crowd, both may keep it up to date.
    pub shown_by: Option<Registry>,
    /// Whether its last word is a forwarder's, or stands in until that comes.
    pub is_forwarded: bool,
    /// The course that its parent has given it since that word, and when.
    carried: Option<(Time, Course)>,
    playback: Playback,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Registry {
    Present,
    /// One that has lost count of what it showed us. The copy goes unless it is shown again.
    Earlier,
}

/// When a packet was made, and how its sender is to be drawn.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub now: Time,
    pub dated: Time,
    pub delay: f64,
    /// How many seconds ahead of the present the game draws.
    pub lead: f64,
    pub is_forwarded: bool,
}

impl Timing {
    /// For what is drawn as it is now.
    pub fn immediate(now: Time) -> Self {
        Self { now, dated: now, delay: 0.0, lead: 0.0, is_forwarded: false }
    }
}

impl Replica {
    pub fn new(timing: Timing, course: Course, appearance: Appearance) -> Self {
        let last = Keyframe { dated: timing.dated, course, appearance, jumped: false };
        let playback = Playback::new(timing.now, last, timing.delay);
        Self {
            last,
            heard: timing.dated,
            teleports: None,
            expires: None,
            is_streamed: false,
            shown_by: None,
            is_forwarded: timing.is_forwarded,
            carried: None,
            playback,
        }
    }

    /// Takes the owner's word, and says whether the object jumped to get there.
    pub fn push(
        &mut self,
        timing: Timing,
        course: Course,
        look: Appearance,
        teleports: Option<u8>,
    ) -> bool {
        self.set_forwarded(timing.is_forwarded);
        let counts = std::mem::replace(&mut self.teleports, teleports).zip(teleports);
        let jumped = counts.is_some_and(|(old, new)| old != new);
        let is_same = (self.last.course, self.last.appearance) == (course, look);
        self.last = Keyframe { dated: timing.dated, course, appearance: look, jumped };
        self.heard = timing.dated;
        self.carried = None;
        // Where it rests is said several times, and need not be drawn again.
        if jumped || !is_same || !self.is_at_rest() {
            let add = if self.is_forwarded { Playback::interpolate } else { Playback::push };
            add(&mut self.playback, timing.now, self.last, timing.delay, timing.lead);
        }
        jumped
    }

    /// Keeps its course for as long as a forwarder may be silent, and works towards the delay that one needs.
    pub fn prepare_for_forwarding(&mut self, now: Time, delay: f64) {
        self.set_forwarded(true);
        self.playback.hurry_to(now, delay);
    }

    /// A forwarder gives only the last bits of the count of teleports, so counts from two sources are not compared.
    fn set_forwarded(&mut self, is_forwarded: bool) {
        if std::mem::replace(&mut self.is_forwarded, is_forwarded) != is_forwarded {
            self.teleports = None;
        }
    }

    /// The seconds for which it keeps its course without a word.
    fn patience(&self) -> f64 {
        if self.is_forwarded { FORWARDED_EXTRAPOLATION } else { LONGEST_EXTRAPOLATION }
    }

    pub fn carry(&mut self, now: Time, course: Course) {
        self.carried = Some((now, course));
    }

    pub fn course(&self, now: Time) -> Course {
        let (dated, course) = self.carried.unwrap_or((self.last.dated, self.last.course));
        extrapolate(course, now.secs_since(dated), self.patience())
    }

    pub fn appearance(&self, now: Time) -> Appearance {
        extrapolate_appearance(
            &self.last.appearance,
            now.secs_since(self.last.dated),
            self.patience(),
        )
    }

    /// Whether it stays where it is, unless a parent moves it.
    pub fn is_at_rest(&self) -> bool {
        Placement::local(self.last.course, &self.last.appearance).is_at_rest()
    }

    pub fn playback(&self) -> &Playback {
        &self.playback
    }

    /// Stops an object whose owner has said nothing of its motion for too long.
    pub fn halt_if_abandoned(&mut self, now: Time) {
        let stops = self.last.dated.plus_secs(self.patience());
        if now >= stops && !self.is_at_rest() {
            let course = self.course(now);
            self.last =
                Keyframe { dated: stops, course, appearance: self.appearance(now), jumped: false };
            self.playback.push(now, self.last, self.playback.delay(now), 0.0);
        }
    }
}

/// An appearance so many seconds on, if nothing more has been heard of it.
pub(super) fn extrapolate_appearance(
    appearance: &Appearance,
    seconds: f64,
    longest: f64,
) -> Appearance {
    match seconds < longest {
        true => appearance.after(seconds),
        false => appearance.after(longest).at_rest(),
    }
}

/// A course so many seconds on, if nothing more has been heard of it.
pub(super) fn extrapolate(course: Course, seconds: f64, longest: f64) -> Course {
    match seconds < longest {
        true => course.after(seconds),
        false => Course::new(course.after(longest).position, Vec3::ZERO),
    }
}
