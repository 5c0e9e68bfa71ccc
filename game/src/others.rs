//! The other players, drawn where they truly were a moment ago.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use neighbourcast_node::{Neighbour, PeerId, Point};

use crate::protocol::State;

/// Bounds how late a ball is drawn, whatever delay is measured.
const LONGEST_DELAY: Duration = Duration::from_secs(3);

pub struct Other {
    pub name: Arc<str>,
    pub delay: Duration,
    pub state: State,
    /// Where the view had them over the last `lag`, oldest first. Never empty.
    trail: VecDeque<(Duration, Point)>,
}

impl Other {
    /// Where they truly were `delay` ago. Drawing the past makes a catch happen where the catcher stands.
    pub fn at(&self) -> Point {
        self.trail[0].1
    }
}

pub type Others = BTreeMap<PeerId, Other>;

/// Brings `others` up to date with the view at the game's time `now`.
pub fn follow(others: &mut Others, view: Vec<Neighbour>, now: Duration, lag: Duration) {
    others.retain(|id, _| view.iter().any(|peer| peer.id == *id));
    for Neighbour { id, name, interpolated, .. } in view {
        let delay = interpolated.delay;
        let (state, trail) = Default::default();
        let other = others.entry(id).or_insert(Other { name, delay, state, trail });
        other.delay = (delay + lag).min(LONGEST_DELAY);
        other.trail.push_back((now, interpolated.position.into()));
        // The frame nearest to the wanted time, which with no lag is this one.
        let miss = |&(time, _): &(Duration, Point)| (time + lag).abs_diff(now);
        while other.trail.get(1).is_some_and(|next| miss(next) <= miss(&other.trail[0])) {
            other.trail.pop_front();
        }
    }
}
