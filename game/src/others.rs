//! The other players, seen as late as their messages arrive.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use neighbourcast_node::{Neighbour, PeerId, Point};

use crate::protocol::State;

/// Bounds what is remembered of a player, whatever delay is measured.
const LONGEST_DELAY: Duration = Duration::from_secs(3);

pub struct Other {
    pub name: Arc<str>,
    pub delay: Duration,
    pub state: State,
    /// Where the view had them over the last `delay`, oldest first. Never empty.
    trail: VecDeque<(Duration, Point)>,
}

impl Other {
    /// The view gives the present. Drawing the past makes a catch happen where the catcher stands.
    pub fn at(&self) -> Point {
        self.trail[0].1
    }
}

pub type Others = BTreeMap<PeerId, Other>;

/// Brings `others` up to date with the view at the game's time `now`.
pub fn follow(others: &mut Others, view: Vec<Neighbour>, now: Duration, lag: Duration) {
    others.retain(|id, _| view.iter().any(|peer| peer.id == *id));
    for Neighbour { id, name, smoothed, delay, .. } in view {
        let (state, trail) = Default::default();
        let other = others.entry(id).or_insert(Other { name, delay, state, trail });
        other.delay = (delay + lag).min(LONGEST_DELAY);
        other.trail.push_back((now, smoothed.into()));
        // The frame nearest to the wanted time, so that a LAN's tiny delay costs no whole frame.
        let miss = |&(time, _): &(Duration, Point)| (time + other.delay).abs_diff(now);
        while other.trail.get(1).is_some_and(|next| miss(next) <= miss(&other.trail[0])) {
            other.trail.pop_front();
        }
    }
}
