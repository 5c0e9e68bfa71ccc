//! Crowds, in which a peer cannot afford a link to all who see it.
//!
//! The tracker seats the members in a grid. Each sends snapshots of itself and its objects along its row, and takes
//! every other row's snapshots in bundles from one member of that row, its **forwarder**. The
//! nearest, and those in focus, are left to the strategy as they would be anywhere.

mod checks;
mod corner;
mod forwarding;
mod grid;
mod latest;
mod nearest;
mod nearness;
mod row;
mod schedule;
mod seats;
mod sources;
mod spending;
mod tuning;
mod viewer;

use neighbourcast_shared::{
    id::PeerId,
    object::SessionId,
    table::Set,
    time::Time,
    wire::crowd::{Bundle, News, Subscription},
};

use self::{grid::Grid, tuning::AFTERMATH};
use crate::{
    error::InputError,
    limits::MAX_FOCUS,
    objects::Objects,
    overlay::{Overlay, Role},
};

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    focus: Set<PeerId>,
    grid: Option<Box<Grid>>,
    /// When the grid is dropped, if the tracker no longer keeps it.
    ends: Option<Time>,
    /// The members of an earlier grid, and when those that the new one lacks are unseated.
    former: Option<(Set<SessionId>, Time)>,
}

impl Crowd {
    pub fn focus(&mut self, peer: PeerId) -> Result<(), InputError> {
        if self.focus.len() >= MAX_FOCUS && !self.focus.contains(&peer) {
            return Err(InputError::TooMany { what: "peers in focus", limit: MAX_FOCUS });
        }
        self.focus.insert(peer);
        self.grid.iter_mut().for_each(|grid| grid.on_focus_changed());
        Ok(())
    }

    pub fn unfocus(&mut self, peer: PeerId) {
        self.focus.swap_remove(&peer);
    }

    pub fn on_news(&mut self, overlay: &mut Overlay, news: News) {
        let grid = self.grid.as_mut().filter(|_| self.ends.is_none());
        match (news, grid) {
            (News::Begun { tag, seat, turn }, _) => {
                tracing::debug!(?seat, "joining a crowd");
                self.drop_grid(overlay.now() + AFTERMATH);
                self.grid = Some(Box::new(Grid::new(overlay, tag, seat, turn)));
                overlay.on_crowd_joined(tag);
            }
            (News::Rows(rows), Some(grid)) => grid.set_rows(rows.into()),
            (News::Seated { seat, turn, sighting, teleports }, Some(grid)) => {
                grid.on_seated(overlay, seat, turn, (*sighting, teleports));
            }
            (News::Vacated { seat, has_quit }, Some(grid)) => {
                grid.on_vacated(overlay, seat, has_quit)
            }
            (News::State(seat, version, data), Some(grid)) => {
                grid.occupant(seat)
                    .into_iter()
                    .for_each(|id| overlay.on_state(id, version, data.clone()));
            }
            (News::Ended, Some(grid)) => {
                tracing::debug!("leaving a crowd");
                grid.members().for_each(|it| overlay.set_role(it.peer(), Role::Direct));
                self.on_unseated(overlay);
            }
            (_, None) => {}
        }
    }

    /// The tracker has taken our seat, or is a new one that has given us none.
    pub fn on_unseated(&mut self, overlay: &mut Overlay) {
        self.ends = self.grid.as_ref().map(|_| self.ends.unwrap_or(overlay.now() + AFTERMATH));
        overlay.on_crowd_left();
    }

    pub fn leave_world(&mut self, overlay: &mut Overlay) {
        self.drop_grid(overlay.now());
        self.unseat_former(overlay);
        overlay.on_crowd_left();
    }

    /// Its members stay seated until then, in case the next grid has them too.
    fn drop_grid(&mut self, until: Time) {
        self.ends = None;
        if let Some(grid) = self.grid.take() {
            let earlier = self.former.take().map(|(members, _)| members).unwrap_or_default();
            self.former = Some((earlier.into_iter().chain(grid.members()).collect(), until));
        }
    }

    fn unseat_former(&mut self, overlay: &mut Overlay) {
        let Some((members, _)) = self.former.take_if(|it| it.1 <= overlay.now()) else { return };
        for member in members {
            if !self.grid.as_ref().is_some_and(|grid| grid.has(member.peer())) {
                overlay.unseat(member);
            }
        }
        // No grid may be left to review those who had vacated their seats.
        overlay.unseat_vacated();
    }

    #[inline]
    pub fn on_bundle(
        &mut self,
        overlay: &mut Overlay,
        objects: Option<&mut Objects>,
        from: PeerId,
        bundle: &Bundle,
    ) {
        if let Some(grid) = &mut self.grid {
            grid.on_bundle(overlay, objects, from, bundle);
        }
    }

    pub fn on_subscription(&mut self, overlay: &Overlay, from: PeerId, it: Subscription) {
        self.grid.iter_mut().for_each(|grid| grid.on_subscription(overlay.now(), from, it));
    }

    pub fn on_samples(&mut self, overlay: &Overlay, samples: &Bundle) {
        self.grid.iter_mut().for_each(|grid| grid.on_samples(overlay, samples));
    }

    /// When there is something to send.
    #[inline]
    pub fn due(&self) -> Option<Time> {
        self.grid.as_ref()?.due()
    }

    /// Does what is due.
    #[inline]
    pub fn run(&mut self, overlay: &mut Overlay, objects: Option<&Objects>, is_tick: bool) {
        let now = overlay.now();
        if is_tick {
            if self.ends.is_some_and(|ends| ends <= now) {
                self.drop_grid(now);
            }
            self.unseat_former(overlay);
        }
        let Some(grid) = &mut self.grid else { return };
        if is_tick && self.ends.is_none() {
            grid.tick(overlay, &self.focus);
        }
        if grid.due().is_some_and(|due| due <= now) {
            grid.send(overlay, objects);
        }
    }
}
