//! Which contacts the game is shown, and the events that say so.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{motion::Mover, time::Time};

use super::{
    Overlay,
    contact::{Contact, Fix, Source},
    events::Queued,
};
use crate::{
    event::{Event, LeftReason},
    neighbour::Neighbour,
    position::Position,
};

/// Allows for the two ends' differing estimates of the distance between them.
const DOUBT: f64 = 1.05;
/// Seconds over which a correction is spread.
const SMOOTHING: f64 = 0.2;

impl Contact {
    /// The distances within which we show it, and within which it may show us.
    #[inline]
    pub fn sight_limits(&self, me: &Mover, them: &Mover) -> [f64; 2] {
        let rtt = self.route.rtt;
        [
            me.showing_distance(them, self.showing.shown, rtt),
            DOUBT * them.showing_distance(me, true, rtt),
        ]
    }

    fn smoothed(&self, now: Time, position: Position) -> Position {
        let remaining = 1.0 - now.secs_since(self.showing.corrected) / SMOOTHING;
        position.plus(self.showing.offset, remaining.max(0.0))
    }

    pub fn neighbour(&self, now: Time) -> Neighbour {
        self.describe(now, self.name.clone(), self.their_state().cloned())
    }

    /// The same, keeping what `old` still shares with this contact. Counting those references up
    /// and down, on cache lines gone cold since the last frame, is most of a view's cost.
    #[inline]
    pub fn refreshed(&self, now: Time, old: Neighbour) -> Neighbour {
        let name = if Arc::ptr_eq(&old.name, &self.name) { old.name } else { self.name.clone() };
        let state = match (old.state, self.their_state()) {
            (Some(old), Some(new)) if std::ptr::eq(&*old, &**new) => Some(old),
            (_, new) => new.cloned(),
        };
        self.describe(now, name, state)
    }

    fn their_state(&self) -> Option<&Bytes> {
        self.state.theirs.as_ref().map(|(_, data)| data)
    }

    #[inline]
    fn describe(&self, now: Time, name: Arc<str>, state: Option<Bytes>) -> Neighbour {
        let Mover { course, interest, .. } = self.fix.mover(now);
        let position = Position::of(&course);
        Neighbour {
            id: self.id,
            name,
            position,
            smoothed: self.smoothed(now, position),
            velocity: course.velocity.into(),
            sight: interest.sight.into(),
            presence: interest.presence.into(),
            delay: Duration::from_micros((self.route.rtt * 0.5e6) as u64),
            teleports: self
                .fix
                .teleports
                .or(self.heard.status.map(|last| last.teleports))
                .unwrap_or(0),
            relayed: self.route.relayed,
            state,
        }
    }
}

impl Overlay {
    /// Adopts better knowledge of where a contact is.
    pub(crate) fn set_fix(&mut self, index: usize, fix: Fix) {
        let (now, contact) = (self.now, &mut self.contacts[index]);
        let old = contact.fix;
        if contact.showing.shown {
            let drawn = contact.smoothed(now, Position::of(&old.mover(now).course));
            let slides = fix.teleports.is_some() && fix.teleports == old.teleports;
            let offset = drawn.plus(Position::of(&fix.mover(now).course), -1.0);
            contact.showing.offset = if slides { offset } else { Position::default() };
            contact.showing.corrected = now;
        }
        contact.fix = fix;
        self.resting[index] = Time(0);
        let was_announced = contact.showing.announced;
        self.review_sight(index, &self.own.mover(now));

        let contact = &mut self.contacts[index];
        let changed = (fix.course, fix.interest) != (old.course, old.interest);
        if changed && was_announced && contact.showing.announced && !contact.showing.move_queued {
            contact.showing.move_queued = true;
            self.events.push_lazy(Queued::Moved(contact.id));
        }
    }

    /// Brings the whole view up to the present.
    pub(crate) fn review_view(&mut self) {
        let me = self.own.mover(self.now);
        for index in 0..self.contacts.len() {
            if self.is_due(index) {
                self.review_sight(index, &me);
            }
        }
    }

    #[inline]
    pub(crate) fn review_sight(&mut self, index: usize, me: &Mover) {
        let (now, contact) = (self.now, &mut self.contacts[index]);
        if !contact.fix.is_live(now) || contact.fix.source == Source::Hint {
            contact.showing.may_see_us = false;
            return self.hide(index, LeftReason::Silent);
        }
        let them = contact.fix.mover(now);
        let distance = me.course.ground().distance(them.course.ground());
        let ([shown_within, seen_within], showing) =
            (contact.sight_limits(me, &them), &mut contact.showing);
        showing.may_see_us = distance <= seen_within;
        if distance > shown_within {
            return self.hide(index, LeftReason::OutOfSight);
        }
        (showing.shown, showing.last_shown) = (true, now);
        if !showing.announced && self.events.offer(|| Event::Entered(contact.neighbour(now))) {
            contact.showing.announced = true;
            self.announce_state(index);
        }
    }

    #[inline]
    pub(crate) fn hide(&mut self, index: usize, reason: LeftReason) {
        let contact = &mut self.contacts[index];
        let showing = &mut contact.showing;
        if !std::mem::take(&mut showing.shown) {
            return;
        }
        showing.offset = Position::default();
        if std::mem::take(&mut showing.announced) {
            (showing.move_queued, showing.state_queued) = (false, false);
            self.events.push(Event::Left { peer: contact.id, name: contact.name.clone(), reason });
        }
    }

    pub(crate) fn announce_state(&mut self, index: usize) {
        let contact = &mut self.contacts[index];
        let showing = &mut contact.showing;
        if showing.announced && contact.state.theirs.is_some() && !showing.state_queued {
            showing.state_queued = true;
            self.events.push_lazy(Queued::State(contact.id));
        }
    }

    /// Takes the next entry off the queue, so that its like may be queued again.
    #[inline]
    pub(crate) fn take_queued(&mut self) -> Option<Queued> {
        let queued = self.events.pop()?;
        if let Queued::Moved(peer) | Queued::State(peer) = queued
            && let Some(index) = self.index_of(peer)
        {
            self.recent = index;
            let showing = &mut self.contacts[index].showing;
            match queued {
                Queued::Moved(_) => showing.move_queued = false,
                _ => showing.state_queued = false,
            }
        }
        Some(queued)
    }

    pub(crate) fn next_event(&mut self) -> Option<Event> {
        loop {
            let queued = self.take_queued()?;
            // A peer that has left meanwhile has nothing to add.
            let in_view =
                |peer| Some(&self.contacts[self.index_of(peer)?]).filter(|it| it.showing.announced);
            let event = match queued {
                Queued::Ready(event) => Some(*event),
                Queued::Moved(peer) => in_view(peer).map(|it| Event::Moved(it.neighbour(self.now))),
                Queued::State(peer) => in_view(peer)
                    .and_then(Contact::their_state)
                    .map(|data| Event::State { peer, data: data.clone() }),
            };
            if event.is_some() {
                return event;
            }
        }
    }
}
