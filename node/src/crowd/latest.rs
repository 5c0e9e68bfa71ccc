//! The latest snapshot of a member or an object, as a forwarder holds it.

use neighbourcast_shared::{
    attachment::Placement, motion::Interest, rounding::Slack, time::Time, wire::crowd::Snapshot,
};

use super::tuning::{LEAD_UP, OWN_GRAIN, STALE_SNAPSHOT, STEADY_HEARTBEAT};
use crate::context::Context;

#[derive(Clone, Copy, Debug)]
pub(super) struct Latest {
    pub snapshot: Snapshot,
    pub dated: Time,
    /// The member's.
    pub interest: Interest,
    /// Those just before it that say something else, the later one last. One may be of a corner.
    earlier: [Option<(Snapshot, Time)>; 2],
}

/// What counts of a snapshot. A viewer has an object's parent, and needs only its place on that.
#[inline]
pub(super) fn placement(Snapshot { object, motion, .. }: &Snapshot) -> Placement {
    match object {
        Some(_) => Placement::local(motion.course, &motion.appearance),
        None => Placement::in_world(motion.course, &motion.appearance),
    }
}

/// How finely a member rounds its own snapshots.
pub(super) fn own_grain(cx: &Context) -> Slack {
    let precision = cx.own.precision_for(cx.own.interest.scale());
    Slack { distance: OWN_GRAIN.0 * precision, angle: OWN_GRAIN.1 }
}

impl Latest {
    pub fn new(snapshot: Snapshot, dated: Time, interest: Interest) -> Self {
        Self { snapshot, dated, interest, earlier: [None; 2] }
    }

    /// Takes another snapshot of its subject, if that is a later one.
    pub fn advance(&mut self, next: Self) {
        if self.dated < next.dated {
            let is_of_use = next.dated.secs_since(self.dated) < STEADY_HEARTBEAT
                && self.snapshot.motion != next.snapshot.motion;
            let earlier = [self.earlier[1], Some((self.snapshot, self.dated))];
            *self = Self { earlier: if is_of_use { earlier } else { [None; 2] }, ..next };
        }
    }

    /// The snapshots that lead up to this one, from about one turn before it.
    #[inline]
    pub fn lead_up(&self, period: f64) -> impl Iterator<Item = (Snapshot, Time)> {
        let [first, second] = self.earlier;
        let first = first.filter(|&(_, dated)| self.dated.secs_since(dated) < LEAD_UP * period);
        first.into_iter().chain(second)
    }

    /// Whether it is too old to be forwarded.
    #[inline]
    pub fn is_stale(&self, now: Time) -> bool {
        now.secs_since(self.dated) > STALE_SNAPSHOT
    }
}
