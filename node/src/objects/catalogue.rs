//! The objects that a peer knows of, which of them the game is shown, and the events that say so.

use neighbourcast_shared::{
    motion::{Interest, Mover},
    object::ObjectId,
    table::Table,
};

use super::{known::Known, tuning::MAX_KNOWN};
use crate::{
    event::Event,
    object::ObjectLeftReason,
    overlay::{
        context::Context,
        events::{Events, Queued},
        view::Frame,
    },
};

#[derive(Default)]
pub(super) struct Catalogue {
    pub known: Table<ObjectId, Known>,
    /// For objects that have gone from here, the least epoch that may bring one back. Oldest first.
    fences: Table<ObjectId, u64>,
}

impl Catalogue {
    /// Whether word of this epoch is at least as late as all that we have had.
    pub fn admits(&self, id: ObjectId, epoch: u64) -> bool {
        self.known.get(&id).is_none_or(|it| it.epoch <= epoch)
            && self.fences.get(&id).is_none_or(|&fence| fence <= epoch)
    }

    pub fn fence(&mut self, id: ObjectId, epoch: u64) {
        if self.fences.len() >= MAX_KNOWN {
            self.fences.drain(..MAX_KNOWN / 4);
        }
        let fence = self.fences.entry(id).or_default();
        *fence = epoch.max(*fence);
    }

    pub fn remove(&mut self, cx: &mut Context, id: ObjectId, reason: ObjectLeftReason) {
        if let Some(mut known) = self.known.swap_remove(&id) {
            known.hide(&mut cx.events, id, reason);
            self.fence(id, known.epoch);
        }
    }

    /// Another registry has begun, whose epochs cannot be compared with those that we have.
    pub fn forget_epochs(&mut self) {
        self.fences.clear();
        self.known.values_mut().for_each(|known| known.epoch = 0);
    }

    pub fn owned(&self) -> impl Iterator<Item = (ObjectId, &Known)> {
        self.known.iter().filter(|(_, it)| it.holding().is_some()).map(|(&id, it)| (id, it))
    }

    /// Shows and hides objects by where they are now.
    pub fn review(&mut self, cx: &mut Context) {
        let me = cx.mover();
        self.known.iter_mut().for_each(|(&id, known)| known.review(cx, &me, id));
    }

    /// Stops and removes the copies that nobody streams any longer.
    pub fn expire(&mut self, cx: &mut Context) {
        let (now, mut expired) = (cx.now, Vec::new());
        for (&id, known) in &mut self.known {
            if let Some(replica) = known.replica_mut() {
                replica.halt_if_abandoned(now);
                expired.extend(replica.expires.filter(|it| it.0 <= now).map(|it| (id, it.1)));
            }
        }
        expired.into_iter().for_each(|(id, reason)| self.remove(cx, id, reason));
    }
}

impl Known {
    /// An owner is shown its object at any distance, since it has to simulate it.
    pub fn review(&mut self, cx: &mut Context, me: &Mover, id: ObjectId) {
        let it = Mover::new(self.course(cx.now), Interest::default());
        let limit = me.showing_distance(&it, self.showing.shown, cx.tracker.rtt);
        if me.sight_distance(&it) > limit && self.holding().is_none_or(|it| it.grant.is_none()) {
            return self.hide(&mut cx.events, id, ObjectLeftReason::OutOfSight);
        }
        self.showing.shown = true;
        let frame = Frame::at(cx.now, cx.up);
        if !self.showing.announced
            && cx.events.offer(|| Event::ObjectEntered(self.object(id, frame)))
        {
            self.showing.announced = true;
            if self.holding().is_some() {
                self.announce_owner(&mut cx.events, id);
            }
        }
    }

    fn hide(&mut self, events: &mut Events, object: ObjectId, reason: ObjectLeftReason) {
        if std::mem::take(&mut self.showing).announced {
            events.push(Event::ObjectLeft { object, reason });
        }
    }

    pub fn announce_change(&mut self, events: &mut Events, id: ObjectId) {
        if self.showing.announced && !std::mem::replace(&mut self.showing.change_queued, true) {
            events.push_lazy(Queued::ObjectChanged(id));
        }
    }

    pub fn announce_owner(&mut self, events: &mut Events, id: ObjectId) {
        if self.showing.announced && !std::mem::replace(&mut self.showing.owner_queued, true) {
            events.push_lazy(Queued::Owner(id));
        }
    }
}
