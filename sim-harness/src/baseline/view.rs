//! What a player knows of the others, shown by the rules of Neighbourcast's own view.

use std::time::Duration;

use neighbourcast_shared::{
    geometry::Point,
    id::PeerId,
    motion::Mover,
    motion::{Course, Interest},
    remote_clock::RemoteClock,
    table::Table,
    time::Time,
    wire::Status,
};

/// A peer that is not heard of for this long is forgotten.
const PATIENCE: Duration = Duration::from_secs(3);
/// Two heartbeats.
const IN_TOUCH: Duration = Duration::from_millis(1100);

/// The latest word of one peer.
#[derive(Clone, Copy)]
pub struct Known {
    status: Status,
    /// The instant that `status` describes, on our clock.
    made: Time,
    heard: Time,
    clock: RemoteClock,
    rtt: f64,
    first_hand: bool,
    shown: bool,
}

/// A peer that has never been heard.
impl Default for Known {
    fn default() -> Self {
        let (made, heard) = (Time::EARLIEST, Time::EARLIEST);
        let (status, clock) = Default::default();
        Self { status, made, heard, clock, rtt: 0.0, first_hand: false, shown: false }
    }
}

impl Known {
    /// Takes a status that came by a link with this round trip, unless it is out of date.
    pub fn update(&mut self, now: Time, status: Status, rtt: f64) -> bool {
        let is_news = !self.first_hand || status.is_newer_than(&self.status);
        if is_news {
            self.made = self.clock.observe(now, status.clock).plus_secs(-rtt / 2.0);
            (self.status, self.heard, self.rtt, self.first_hand) = (status, now, rtt, true);
        }
        is_news
    }

    /// The status as it was sent.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The peer, extrapolated to `now`.
    pub fn at(&self, now: Time) -> Mover {
        self.status.mover.after(now.secs_since(self.made))
    }

    /// Whether it spoke to us itself, and lately enough that we can send others to it.
    pub fn is_in_touch(&self, now: Time) -> bool {
        self.first_hand && now - self.heard < IN_TOUCH
    }

    pub fn is_live(&self, now: Time) -> bool {
        now - self.heard < PATIENCE
    }
}

#[derive(Default)]
pub struct View {
    pub known: Table<PeerId, Known>,
}

impl View {
    /// As [`Known::update`].
    pub fn update(&mut self, now: Time, id: PeerId, status: Status, rtt: f64) -> bool {
        self.known.entry(id).or_default().update(now, status, rtt)
    }

    /// Takes second-hand word, which never overrides a peer's own.
    pub fn hint(&mut self, now: Time, id: PeerId, course: Course, interest: Interest) {
        let known = self.known.entry(id).or_default();
        if !known.first_hand {
            known.status = Status { mover: Mover::new(course, interest), ..Status::default() };
            (known.made, known.heard) = (now, now);
        }
    }

    pub fn forget(&mut self, id: PeerId) {
        self.known.swap_remove(&id);
    }

    pub fn expire(&mut self, now: Time) {
        self.known.retain(|_, known| known.is_live(now));
    }

    pub fn show(&mut self, now: Time, viewer: Mover, shown: &mut Vec<(PeerId, Point)>) {
        for (&id, known) in &mut self.known {
            let other = known.at(now);
            let limit = viewer.showing_distance(&other, known.shown, known.rtt);
            known.shown = viewer.course.ground().distance(other.course.ground()) <= limit;
            if known.shown {
                shown.push((id, other.course.ground()));
            }
        }
    }
}
