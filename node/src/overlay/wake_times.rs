//! When each known peer next needs some kind of attention.

use neighbourcast_shared::time::Time;

/// A time for each peer, in order of arrival. They lie side by side, and apart from the records,
/// so that finding the few that are due reads little memory.
#[derive(Debug, Default)]
pub(super) struct WakeTimes {
    times: Vec<Time>,
    /// None is due before this, so that a calm step need not look at any. None if unknown.
    earliest: Option<Time>,
}

impl WakeTimes {
    /// Adds a peer, which is due at once.
    pub fn push(&mut self) {
        self.times.push(Time::EARLIEST);
        self.earliest = None;
    }

    pub fn remove(&mut self, place: usize) {
        self.times.remove(place);
    }

    #[inline]
    pub fn get(&self, place: usize) -> Time {
        self.times[place]
    }

    #[inline]
    pub fn set(&mut self, place: usize, time: Time) {
        self.times[place] = time;
        self.earliest = self.earliest.min(Some(time));
    }

    /// The places of those that are due at `time` or before.
    #[inline]
    pub fn due_by(&self, time: Time) -> impl Iterator<Item = usize> + '_ {
        let times = if self.earliest > Some(time) { &[] } else { &self.times[..] };
        times.iter().enumerate().filter(move |it| *it.1 <= time).map(|it| it.0)
    }

    /// Makes [`Self::due_by`] quick, if none is due.
    #[inline]
    pub fn refresh(&mut self, now: Time) {
        if self.earliest <= Some(now) {
            self.earliest = Some(self.times.iter().copied().fold(Time::NEVER, Time::min));
        }
    }
}
