//! Decides which members of a crowd are direct: the nearest, and those in focus.

use neighbourcast_shared::{
    id::PeerId,
    table::{Set, Table},
    time::Time,
    tuning::HURRIED_SLEW,
};

use super::{seats::Seats, spending::Spending, tuning::*};
use crate::overlay::{Overlay, Remote, Role};

#[derive(Debug, Default)]
pub(super) struct Nearest {
    /// Since when each has been among the nearest.
    near: Table<PeerId, Time>,
    /// Those whose statuses are wanted, and until when if they are parting.
    direct: Table<PeerId, Option<Time>>,
    /// How far the furthest of the nearest was at the last review.
    distance: f64,
    next_review: Option<Time>,
}

impl Nearest {
    /// Keeps a new member direct for now if it is so already, so that its delay changes gradually.
    pub fn on_seated(&mut self, overlay: &mut Overlay, id: PeerId) {
        if overlay.is_listed(id) {
            self.near.insert(id, Time::EARLIEST);
            self.make_direct(overlay, id);
        }
    }

    /// The distance within which forwarded members are to be told with more care.
    pub fn near_distance(&self) -> f64 {
        NEAR_RANGE * self.distance
    }

    pub fn review_soon(&mut self) {
        self.next_review = None;
    }

    fn make_direct(&mut self, overlay: &mut Overlay, id: PeerId) {
        if self.direct.insert(id, None) != Some(None) {
            overlay.set_role(id, Role::Direct);
        }
    }

    pub fn tick(
        &mut self,
        overlay: &mut Overlay,
        (seats, spending): (&Seats, &mut Spending),
        focus: &Set<PeerId>,
    ) {
        let now = overlay.now();
        if Some(now) < self.next_review {
            return;
        }
        self.next_review = Some(now + NEAREST_REVIEW);
        let mut chosen = self.lingering(overlay, seats, spending);
        chosen.extend(focus.iter().filter(|&&id| seats.of(id).is_some()));
        chosen.iter().for_each(|&id| self.make_direct(overlay, id));
        let parted = now.plus_secs(seats.delay(2.0, 0.0) / HURRIED_SLEW);
        self.direct.retain(|&id, parting| {
            let is_over = parting.is_some_and(|it| it <= now) || seats.of(id).is_none();
            if is_over {
                overlay.set_role(id, Role::Forwarded);
            } else if parting.is_none() && !chosen.contains(&id) {
                *parting = Some(parted);
                overlay.set_role(id, Role::Parting);
            }
            !is_over
        });
    }

    /// The nearest that have stayed so, as far as the upload allows.
    fn lingering(
        &mut self,
        overlay: &mut Overlay,
        seats: &Seats,
        spending: &mut Spending,
    ) -> Set<PeerId> {
        let now = overlay.now();
        let share = overlay.cx().out.rate().map_or(1.0, |rate| (rate / NEAREST.1).min(1.0));
        let count = (NEAREST.0 as f64 * share).ceil();
        let earlier = std::mem::take(&mut self.near);
        let may_dial = !spending.has_backlog(now) && spending.may_dial(overlay);
        let mut dials = if may_dial { DIALS_A_REVIEW } else { 0 };
        let mut chosen = Set::default();
        let nearest = overlay.nearest((NEAREST_KEPT * NEAREST.0 as f64) as usize);
        let furthest = nearest.iter().take(NEAREST.0).next_back().map_or(0.0, |it| it.0);
        self.distance = furthest.min(overlay.mover().interest.scale() / NEAR_RANGE);
        for (rank, (_, id)) in nearest.into_iter().take((NEAREST_KEPT * count) as usize).enumerate()
        {
            let is_direct = self.direct.get(&id) == Some(&None);
            if seats.of(id).is_none() || rank >= count as usize && !is_direct {
                continue;
            }
            let since = earlier.get(&id).copied().unwrap_or(now);
            self.near.insert(id, since);
            let needs_dial = !is_direct && !overlay.peer(id).is_some_and(Remote::is_connected);
            if is_direct || now - since >= LINGERING && (!needs_dial || dials > 0) {
                dials -= usize::from(needs_dial);
                chosen.insert(id);
            }
        }
        chosen
    }
}
