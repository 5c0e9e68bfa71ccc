//! Chooses owners as peers come, move, fall silent and go, and tells owners of distant viewers.

use std::time::Duration;

use neighbourcast_shared::{
    object::{Holder, ObjectId},
    time::Time,
    wire::{MAX_CARDS, Sighting, registry::FromRegistry},
};

use super::{client::Client, journal::Journal, realm::Realm, record::Tenure, tuning::*};

fn aged(Sighting { card, mover, age_ms }: Sighting, delay: Duration) -> Sighting {
    let age_ms = age_ms.saturating_add(delay.as_millis().try_into().unwrap_or(u16::MAX));
    Sighting { card, mover: mover.after(delay.as_secs_f64()), age_ms }
}

impl Realm {
    /// The best peer for an object other than its owner, among those that `suits` at their distance.
    pub fn candidate(
        &self,
        now: Time,
        id: ObjectId,
        suits: impl Fn(&Client, f64) -> bool,
    ) -> Option<Holder> {
        let record = &self.records[&id];
        let at = record.state.course.position;
        let scored = self.clients_near(at).filter_map(|holder| {
            let client = &self.clients[&holder];
            let distance = client.distance(now, at);
            let fits = Some(holder) != record.owner
                && client.can_take_more(now)
                && distance <= client.range(PICKUP_RANGE, 0.0)
                && suits(client, distance);
            let score =
                distance / client.sight().max(f64::MIN_POSITIVE) + LOAD_WEIGHT * client.load(1.0);
            fits.then_some((score, holder))
        });
        scored.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(_, holder)| holder)
    }

    /// Gives an object to the best other peer near it, and says whether there was one.
    pub fn pass_on(&mut self, journal: &mut Journal, id: ObjectId) -> bool {
        let next =
            self.candidate(journal.now, id, |_, _| true).filter(|_| !self.records[&id].traits.tied);
        next.inspect(|&next| self.set_owner(journal, id, Some(next), Tenure::Assigned)).is_some()
    }

    /// Takes an object from its owner, whether or not anybody else is near.
    pub fn vacate(&mut self, journal: &mut Journal, id: ObjectId) {
        let traits = &self.records[&id].traits;
        let is_kept = traits.persistent && !traits.tied;
        match self.pass_on(journal, id) {
            true => {}
            false if is_kept => self.set_owner(journal, id, None, Tenure::Assigned),
            false => self.remove(journal, id, None),
        }
    }

    /// Finds an owner for a new or revived object. One that is not persistent waits only a while for one.
    pub fn offer(&mut self, journal: &mut Journal, id: ObjectId) {
        if !self.pass_on(journal, id) {
            let due = journal.after(LONE_OWNER_PATIENCE);
            self.edit(journal, id, |record| {
                record.due = (!record.traits.persistent).then_some(due)
            });
            self.set_owner(journal, id, None, Tenure::Assigned);
        }
    }

    /// Looks over what a peer owns, and what lies around it.
    pub fn review(&mut self, journal: &mut Journal, holder: Holder) {
        let (now, client) = (journal.now, &mut self.clients[&holder]);
        client.reviewed = now;
        client.viewers.retain(|_, told| now - *told < VIEWER_REMINDER + 2 * VIEWER_DELAY);
        let mut shared = 0;
        for id in client.owned.iter().copied().collect::<Vec<_>>() {
            shared += usize::from(self.reconsider(journal, holder, id, shared < MAX_SHARED));
        }
        let client = &self.clients[&holder];
        let (at, radius) =
            (client.at(now).course.position, client.range(VIEWING_RANGE, client.sight()));
        for id in self.objects_near(at, radius).collect::<Vec<_>>() {
            let (record, client) = (&self.records[&id], &self.clients[&holder]);
            if record.owner.is_some() {
                self.introduce(journal, holder, id);
            } else if client.can_take_more(now)
                && client.distance(now, record.state.course.position)
                    <= client.range(PICKUP_RANGE, 0.0)
            {
                self.pass_on(journal, id);
            }
        }
    }

    /// Moves an object on if another peer suits it better. Says whether load was a reason to look.
    fn reconsider(
        &mut self,
        journal: &mut Journal,
        holder: Holder,
        id: ObjectId,
        may_share: bool,
    ) -> bool {
        let (now, record, owner) = (journal.now, &self.records[&id], &self.clients[&holder]);
        let distance = owner.distance(now, record.state.course.position);
        if record.traits.tied {
            return false;
        }
        if distance > owner.range(KEEPING_RANGE, 0.0) {
            self.vacate(journal, id);
            return false;
        }
        let is_loose = record.tenure != Tenure::Claimed && !record.state.locked;
        let shares = may_share && is_loose && owner.owned.len() > EASY_LOAD.min(owner.capacity);
        let yields_within = match distance / owner.sight() {
            range if range > 1.0 => NEARER * distance,
            range if range > DRIFT_RANGE && is_loose && record.tenure == Tenure::Assigned => {
                distance / 2.0
            }
            _ if shares => 0.0,
            _ => return false,
        };
        let suits = |other: &Client, theirs: f64| {
            let has_room = other.owned.len() < EASY_LOAD.min(other.capacity)
                || other.load(1.0) <= owner.load(0.0);
            (theirs < yields_within && (has_room || distance > owner.sight()))
                || (shares
                    && theirs <= NEARER * other.sight()
                    && 2.0 * other.load(1.0) <= owner.load(-1.0))
        };
        let next = self.candidate(now, id, suits);
        next.inspect(|&next| self.set_owner(journal, id, Some(next), Tenure::Assigned)).is_some()
            && shares
    }

    /// Tells an object's owner of a peer that may soon see it, unless the two are neighbours anyway.
    pub fn introduce(&mut self, journal: &Journal, viewer: Holder, id: ObjectId) {
        let (now, record, client) = (journal.now, &self.records[&id], &self.clients[&viewer]);
        let (Some(holder), Some(path)) = (record.owner.filter(|&it| it != viewer), &client.path)
        else {
            return;
        };
        let (owner, course, mover) = (&self.clients[&holder], record.state.course, client.at(now));
        let is_due = client.distance(now, course.position)
            <= client.range(VIEWING_RANGE, course.speed())
            && client.is_present(now)
            && !(journal.finds_neighbours && owner.at(now).range(&mover) <= NEIGHBOUR_RANGE)
            && owner.viewers.len() < MAX_SEARCH
            && owner.viewers.get(&viewer).is_none_or(|&told| now - told >= VIEWER_REMINDER);
        let receiver = owner.path.as_ref().filter(|_| is_due);
        let Some(card) = receiver.and_then(|to| path.card.for_receiver(to.card.addr.ip())) else {
            return;
        };
        let age_ms = (now - client.heard).as_millis() as u16;
        let is_near =
            client.distance(now, course.position) <= client.range(URGENT_RANGE, course.speed());
        let owner = &mut self.clients[&holder];
        let is_new = owner.viewers.insert(viewer, now).is_none();
        owner.tell_by = owner.tell_by.min(if is_new && is_near { now } else { now + VIEWER_DELAY });
        owner.untold.push((Sighting { card, mover, age_ms }, now));
    }

    /// Sends the introductions that have gathered, and relieves owners that have fallen silent.
    pub fn tick(&mut self, journal: &mut Journal) {
        let now = journal.now;
        for index in (0..self.clients.len()).rev() {
            let (&holder, client) = self.clients.get_index_mut(index).expect("counted just now");
            let (mut untold, silence) = (Vec::new(), now - client.heard);
            if client.tell_by <= now {
                client.tell_by = Time::NEVER;
                untold
                    .extend(client.untold.drain(..).map(|(viewer, then)| aged(viewer, now - then)));
            }
            let is_due = silence > OWNER_PATIENCE && now - client.reviewed >= REVIEW_SPACING;
            let mut owned = Vec::new();
            if is_due {
                (client.reviewed, owned) = (now, client.owned.iter().copied().collect());
            }
            for viewers in untold.chunks(MAX_CARDS / 2) {
                self.tell(journal, holder, FromRegistry::Viewers(viewers.to_vec()));
            }
            if is_due && silence > LONE_OWNER_PATIENCE {
                owned.into_iter().for_each(|id| self.vacate(journal, id));
                self.detach(holder);
                self.clients.swap_remove(&holder);
            } else {
                owned.into_iter().for_each(|id| _ = self.pass_on(journal, id));
            }
        }
    }

    /// A record's time has come: to respawn, to stop waiting for an owner, or to be forgotten.
    pub fn on_due(&mut self, journal: &mut Journal, id: ObjectId) {
        let record = &self.records[&id];
        if !record.is_removed {
            self.remove(journal, id, None);
        } else if let Some(origin) = record.origin.clone().filter(|_| record.stays_taken()) {
            let epoch = journal.next_epoch();
            self.edit(journal, id, |record| {
                (record.is_removed, record.due, record.previous) = (false, None, None);
                (record.state, record.state_epoch) = (*origin, epoch);
            });
            self.offer(journal, id);
        } else if journal.clock_ms < journal.forgets_from {
            // The taker may have been waiting all the while that we were away, to repeat or undo its take.
            let due = Some(journal.forgets_from);
            self.edit(journal, id, |record| record.due = due);
        } else {
            self.forget(journal, id);
        }
    }
}
