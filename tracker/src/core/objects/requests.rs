//! Spawns, claims, takes and the rest. Each gives the same answer if it is repeated.

use bytes::Bytes;
use neighbourcast_shared::{
    object::{
        MAX_AREA_OBJECTS, MAX_OWNED, MAX_WORLD_OBJECTS, ObjectId, ObjectRefusal, State, Traits,
    },
    wire::registry::{FromRegistry, Request},
};

use super::{
    journal::Journal,
    realm::Realm,
    record::{Record, RequestId, Tenure},
    tuning::{KEEPING_RANGE, MAX_RECORDS, VIEWING_RANGE},
};

type Outcome = Result<(), ObjectRefusal>;

fn unless(is_allowed: bool, refusal: ObjectRefusal) -> Outcome {
    if is_allowed { Ok(()) } else { Err(refusal) }
}

impl Realm {
    pub fn on_request(&mut self, journal: &mut Journal, by: RequestId, request: Request) {
        journal.must_confirm = true;
        let refused = self.clients[&by.holder].refused.get(&by.number).copied();
        let outcome = match request {
            _ if let Some(refusal) = refused
                && !matches!(request, Request::Undo(_)) =>
            {
                Err(refusal)
            }
            Request::Spawn(id, object) => self.spawn(journal, by, id, *object),
            Request::Claim(id, epoch) => self.claim(journal, by, id, epoch),
            Request::Release(id) => self.release(journal, by, id),
            Request::Despawn(id) => self.despawn(journal, by, id),
            Request::Take(id) => {
                let data =
                    self.take(journal, by, id).map(|()| self.records[&id].state.data.clone());
                // The taker may have missed the news, and must not believe a stale owner afterwards.
                if let Some(record) =
                    self.records.get(&id).filter(|it| data.is_ok() && it.is_removed)
                {
                    self.tell(
                        journal,
                        by.holder,
                        FromRegistry::Ended(id, record.epoch, record.fate()),
                    );
                }
                return self.answer(journal, by, data);
            }
            Request::Undo(id) => {
                self.undo(journal, by, id);
                return self.tell(journal, by.holder, FromRegistry::Undone(by.number));
            }
            Request::Leave => {
                let owned: Vec<_> = self.clients[&by.holder].owned.iter().copied().collect();
                owned.into_iter().for_each(|id| self.vacate(journal, id));
                self.answer(journal, by, Ok(Bytes::new()));
                return self.detach(by.holder);
            }
        };
        self.answer(journal, by, outcome.map(|()| Bytes::new()));
    }

    fn spawn(
        &mut self,
        journal: &mut Journal,
        by: RequestId,
        id: ObjectId,
        (traits, state): (Traits, State),
    ) -> Outcome {
        unless(
            traits.key.as_ref().is_none_or(|key| ObjectId::of_key(key) == id),
            ObjectRefusal::Gone,
        )?;
        if let Some(old) = self.records.get(&id) {
            let is_free = old.is_removed && old.traits.key.is_some() && !old.stays_taken();
            let is_repeat =
                old.spawned_by.is_some_and(|it| it.holder == by.holder && it.number >= by.number);
            if !is_free || is_repeat {
                return Ok(());
            }
        }
        let (client, at) = (&self.clients[&by.holder], state.course.position);
        let keeps =
            traits.tied || client.distance(journal.now, at) <= client.range(KEEPING_RANGE, 0.0);
        let has_room = self.records.len() < MAX_WORLD_OBJECTS && journal.records < MAX_RECORDS;
        unless(has_room, ObjectRefusal::WorldFull)?;
        unless(!keeps || client.owned.len() < MAX_OWNED, ObjectRefusal::PeerFull)?;
        unless(
            self.objects_near(at, client.sight()).count() < MAX_AREA_OBJECTS,
            ObjectRefusal::AreaFull,
        )?;
        let new = Record {
            origin: traits.respawn_ms.map(|_| Box::new(state.clone())),
            traits,
            state: State { locked: state.locked && keeps, ..state },
            state_epoch: journal.next_epoch(),
            spawned_by: Some(by),
            checkpointed: Some(journal.now),
            ..Record::default()
        };
        self.edit(journal, id, |record| *record = new);
        match keeps {
            true => self.set_owner(journal, id, Some(by.holder), Tenure::Spawned),
            false => self.offer(journal, id),
        }
        Ok(())
    }

    fn live(&self, id: ObjectId) -> Result<&Record, ObjectRefusal> {
        self.records.get(&id).filter(|record| !record.is_removed).ok_or(ObjectRefusal::Gone)
    }

    fn has_won(&self, by: RequestId, id: ObjectId) -> bool {
        self.records.get(&id).is_some_and(|record| record.won_by == Some(by))
    }

    /// What a claim and a take both need.
    fn reachable(
        &self,
        journal: &Journal,
        by: RequestId,
        id: ObjectId,
    ) -> Result<&Record, ObjectRefusal> {
        let (record, client) = (self.live(id)?, &self.clients[&by.holder]);
        if record.owner != Some(by.holder) {
            let course = record.state.course;
            unless(!record.traits.tied && !record.state.locked, ObjectRefusal::Locked)?;
            let distance = client.distance(journal.now, course.position);
            unless(distance <= client.range(VIEWING_RANGE, course.speed()), ObjectRefusal::TooFar)?;
        }
        Ok(record)
    }

    fn claim(&mut self, journal: &mut Journal, by: RequestId, id: ObjectId, epoch: u64) -> Outcome {
        if self.has_won(by, id) {
            return Ok(());
        }
        let record = self.reachable(journal, by, id)?;
        let is_own = record.owner == Some(by.holder);
        let is_own_claim = is_own && record.tenure == Tenure::Claimed;
        unless(epoch >= record.claim_epoch || is_own_claim, ObjectRefusal::Contested)?;
        unless(
            is_own || self.clients[&by.holder].owned.len() < MAX_OWNED,
            ObjectRefusal::PeerFull,
        )?;
        self.set_owner(journal, id, Some(by.holder), Tenure::Claimed);
        let record = &mut self.records[&id];
        (record.claim_epoch, record.won_by) = (record.epoch, Some(by));
        Ok(())
    }

    fn take(&mut self, journal: &mut Journal, by: RequestId, id: ObjectId) -> Outcome {
        if !self.has_won(by, id) {
            self.reachable(journal, by, id)?;
            self.remove(journal, id, Some(by));
        }
        Ok(())
    }

    fn release(&mut self, journal: &mut Journal, by: RequestId, id: ObjectId) -> Outcome {
        let record = self.live(id)?;
        let has_reclaimed =
            record.won_by.is_some_and(|it| it.holder == by.holder && it.number > by.number);
        if record.owner == Some(by.holder) && !has_reclaimed {
            unless(!record.traits.tied, ObjectRefusal::Locked)?;
            if !self.pass_on(journal, id) {
                self.records[&id].tenure = Tenure::Assigned;
                journal.changed.insert((self.world, id));
            }
        }
        Ok(())
    }

    fn despawn(&mut self, journal: &mut Journal, by: RequestId, id: ObjectId) -> Outcome {
        let Ok(record) = self.live(id) else { return Ok(()) };
        if record.spawned_by.is_some_and(|it| it.holder == by.holder && it.number > by.number) {
            return Ok(());
        }
        // The game has seen it go, so a hand-over that crossed the request must not bring it back.
        let has_crossed = record.previous == Some(by.holder) && record.tenure != Tenure::Claimed;
        let is_unowned_spawn =
            record.owner.is_none() && record.spawned_by.is_some_and(|it| it.holder == by.holder);
        unless(
            record.owner == Some(by.holder) || has_crossed || is_unowned_spawn,
            ObjectRefusal::Contested,
        )?;
        self.remove(journal, id, None);
        Ok(())
    }

    fn undo(&mut self, journal: &mut Journal, by: RequestId, id: ObjectId) {
        let Some(record) = self.records.get(&id) else { return };
        if record.won_by == Some(by) && record.is_removed {
            self.edit(journal, id, |record| {
                (record.is_removed, record.won_by, record.due) = (false, None, None)
            });
            self.offer(journal, id);
        } else if record.won_by == Some(by) {
            let _ = self.release(journal, by, id);
        } else if record.spawned_by == Some(by) && record.traits.key.is_none() && !record.is_removed
        {
            self.remove(journal, id, None);
        }
    }
}
