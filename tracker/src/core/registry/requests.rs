//! Spawns, claims, takes and the rest. Each is tried again from the top until it no longer waits.

use neighbourcast_shared::{
    object::{
        Access, MAX_AREA_OBJECTS, MAX_WORLD_OBJECTS, ObjectId, ObjectRefusal, PLAYER_SHARE,
        SessionId, State, Traits,
    },
    record::{MAX_WATCHES, RecordName, Scope},
    wire::registry::{FromRegistry, NewObject, Recall, Reply, Request},
};

use super::{
    entry::{Entry, Life, Tenure},
    history::Deed,
    journal::Journal,
    layout::{Key, RecordOwner},
    queue::{Job, Unmet},
    term::Shared,
    tuning::{FEW_OBJECTS, KEEPING_RANGE, MAX_ENTRIES, VIEWING_RANGE},
    world::World,
};

pub fn unless(is_allowed: bool, refusal: ObjectRefusal) -> Result<(), ObjectRefusal> {
    if is_allowed { Ok(()) } else { Err(refusal) }
}

pub fn wait_unless(is_ready: bool) -> Result<(), Unmet> {
    if is_ready { Ok(()) } else { Err(Unmet::Waits) }
}

impl World {
    pub fn attempt(&mut self, shared: &mut Shared, job: &Job) -> Result<Reply, Unmet> {
        let by = job.id.session;
        let journal = &mut shared.journal;
        match &job.request {
            Request::Spawn(new) => {
                if self.check_spawn(journal, by, new)? {
                    self.spawn(journal, by, new);
                }
            }
            &Request::Claim { object, epoch, force } => {
                self.claim(journal, by, object, epoch, force)?
            }
            &Request::Take(id) => {
                self.check_reach(journal, by, id)?;
                self.obtain(journal, by, id, None)?;
                self.remove_for(shared, by, id, Life::Taken);
                return Ok(Reply::Taken(id, self.entries[&id].state.data.clone()));
            }
            &Request::Release(id) => self.release(journal, by, id)?,
            Request::Despawn(id, state) => self.despawn(shared, by, *id, state)?,
            Request::Get(name, watches) => return self.get(shared, by, name, *watches),
            Request::Unwatch(name) => {
                let key = self.clients[&by].watches.swap_remove(name);
                key.into_iter().for_each(|key| shared.records.unwatch(&key, by, name));
            }
            Request::Transact { tag, .. } => {
                return Ok(Reply::Transacted(
                    tag.clone(),
                    self.transact(shared, by, &job.changes)?,
                ));
            }
            Request::Leave => {
                self.clients[&by].has_left = true;
                self.index_client(by);
                let owned = Vec::from_iter(self.clients[&by].owned.iter().copied());
                owned.into_iter().for_each(|id| self.vacate(journal, id));
            }
        }
        Ok(Reply::Done)
    }

    /// Says whether the object is to be made. One whose key is in the world already is not.
    pub fn check_spawn(
        &self,
        journal: &Journal,
        by: SessionId,
        new: &NewObject,
    ) -> Result<bool, ObjectRefusal> {
        let NewObject { id, traits, state, .. } = new;
        let client = &self.clients[&by];
        let is_sound = traits.key.as_ref().is_none_or(|key| ObjectId::of_key(key) == *id)
            && !(traits.tied
                && (traits.persistent || traits.access == Access::Referee && !client.is_referee));
        unless(is_sound, ObjectRefusal::Denied)?;
        if let Some(old) = self.entries.get(id) {
            // Only the holder of a key can make its id.
            unless(old.traits.key.is_some() == traits.key.is_some(), ObjectRefusal::Denied)?;
            let overrides = client.is_referee && old.is_players;
            if !overrides {
                unless(!old.stays_taken(), ObjectRefusal::Gone)?;
                if !old.is_removed() {
                    return Ok(false);
                }
            }
        }
        let at = state.course.position;
        let is_near =
            client.distance(journal.now, at) <= client.range(KEEPING_RANGE, client.sight(), 0.0);
        let has_room = client.owned.len() < client.most_owned();
        // A lock ends with its owner, so it needs an owner to begin with.
        unless(!state.locked || is_near || traits.tied, ObjectRefusal::TooFar)?;
        unless(
            !state.locked || client.is_referee || traits.access != Access::Referee,
            ObjectRefusal::Denied,
        )?;
        unless(has_room || traits.persistent && !state.locked, ObjectRefusal::PeerFull)?;
        unless(
            self.entries.len() < MAX_WORLD_OBJECTS && journal.entries < MAX_ENTRIES,
            ObjectRefusal::WorldFull,
        )?;
        let made = self.made_by(client.player);
        unless(client.is_referee || made < PLAYER_SHARE.1, ObjectRefusal::Quota)?;
        if !client.is_referee
            && made >= FEW_OBJECTS
            && (made >= PLAYER_SHARE.0 || self.len() >= MAX_AREA_OBJECTS)
        {
            let near =
                self.owned_near(at, client.sight()).chain(self.parked_near(at, client.sight()));
            let creators = Vec::from_iter(near.map(|id| self.entries[&id].traits.creator));
            let own = creators.iter().filter(|&&it| it == Some(client.player)).count();
            let is_full =
                own >= PLAYER_SHARE.0 || own >= FEW_OBJECTS && creators.len() >= MAX_AREA_OBJECTS;
            unless(!is_full, ObjectRefusal::AreaFull)?;
        }
        Ok(true)
    }

    pub fn spawn(&mut self, journal: &mut Journal, by: SessionId, new: &NewObject) {
        let NewObject { id, traits, state, is_held } = new.clone();
        let client = &self.clients[&by];
        let traits =
            Traits { creator: Some(client.player), sight: client.sight_of_spawns(), ..traits };
        let version = state.version.min(u32::MAX.into());
        let entry = Entry {
            origin: traits.respawn_ms.map(|_| Box::new(state.clone())),
            traits,
            state: State { version, ..state },
            made_ms: journal.clock_ms,
            checkpointed: Some(journal.now),
            owner: Some(by),
            is_players: !client.is_referee,
            ..Entry::default()
        };
        // One that its spawner has begun to simulate is recalled from there, if it is too far off.
        let keeps = (is_held || self.is_kept_by_owner(journal.now, &entry))
            && client.may_touch(&entry.traits)
            && client.owned.len() < client.most_owned()
            && !client.has_left;
        let is_first = !self.entries.contains_key(&id);
        self.overwrite(journal, id, entry);
        if is_first || is_held {
            self.entries[&id].state.version = version;
        }
        match keeps {
            true => self.set_owner(journal, id, Some(by), Tenure::Spawned),
            false => self.offer(journal, id),
        }
    }

    fn live(&self, id: ObjectId) -> Result<&Entry, ObjectRefusal> {
        self.entries.get(&id).filter(|entry| !entry.is_removed()).ok_or(ObjectRefusal::Gone)
    }

    /// What a claim, a take and a transaction all need of an object.
    pub fn check_reach(
        &self,
        journal: &Journal,
        by: SessionId,
        id: ObjectId,
    ) -> Result<&Entry, ObjectRefusal> {
        let entry = self.live(id)?;
        let client = &self.clients[&by];
        if entry.owner != Some(by) && !client.is_referee {
            unless(client.has_within(journal.now, VIEWING_RANGE, entry), ObjectRefusal::TooFar)?;
            unless(!entry.traits.tied, ObjectRefusal::Locked)?;
            unless(client.may_touch(&entry.traits), ObjectRefusal::Denied)?;
        }
        Ok(entry)
    }

    /// Has an object's owner let go of it, unless that has locked it against this peer.
    fn obtain(
        &mut self,
        journal: &mut Journal,
        by: SessionId,
        id: ObjectId,
        to: Option<SessionId>,
    ) -> Result<(), Unmet> {
        let is_forced =
            self.entries[&id].owner == Some(by) || to.is_none() && self.clients[&by].is_referee;
        wait_unless(self.recall(journal, id, Recall::HandOver { to, unless_locked: !is_forced }))?;
        Ok(unless(is_forced || !self.entries[&id].state.locked, ObjectRefusal::Locked)?)
    }

    /// Removes an object at a peer's wish.
    pub fn remove_for(&mut self, shared: &mut Shared, by: SessionId, id: ObjectId, how: Life) {
        let Shared { journal, history, .. } = shared;
        history.note(
            journal,
            (self.id, id),
            self.clients[&by].player,
            Deed::Removed,
            &self.entries[&id],
        );
        self.remove(journal, id, how);
        // A referee may be too far off to have been told.
        if self.clients[&by].is_referee {
            let entry = &self.entries[&id];
            self.tell(journal, by, FromRegistry::Ended(id, entry.epoch, entry.fate()));
        }
    }

    fn claim(
        &mut self,
        journal: &mut Journal,
        by: SessionId,
        id: ObjectId,
        epoch: u64,
        force: bool,
    ) -> Result<(), Unmet> {
        let entry = self.check_reach(journal, by, id)?;
        let client = &self.clients[&by];
        unless(!force || client.is_referee, ObjectRefusal::Denied)?;
        unless(!client.has_left, ObjectRefusal::NoTracker)?;
        let is_own = entry.owner == Some(by);
        let is_own_claim = is_own && entry.tenure == Tenure::Claimed;
        unless(is_own || !entry.traits.tied, ObjectRefusal::Locked)?;
        unless(force || is_own_claim || epoch >= entry.claim_epoch, ObjectRefusal::Contested)?;
        unless(is_own || client.owned.len() < client.most_owned(), ObjectRefusal::PeerFull)?;
        if is_own {
            // A grant that crossed its answer to a recall would bring back the state before that.
            wait_unless(!self.recalls.contains_key(&id) || self.recall(journal, id, Recall::Hold))?;
        } else if force {
            wait_unless(self.recall(
                journal,
                id,
                Recall::HandOver { to: Some(by), unless_locked: false },
            ))?;
        } else {
            self.obtain(journal, by, id, Some(by))?;
        }
        self.set_owner(journal, id, Some(by), Tenure::Claimed);
        let entry = &mut self.entries[&id];
        entry.claim_epoch = entry.epoch;
        self.save(journal, id);
        Ok(())
    }

    fn release(&mut self, journal: &mut Journal, by: SessionId, id: ObjectId) -> Result<(), Unmet> {
        let entry = self.live(id)?;
        if entry.owner != Some(by) {
            return Ok(());
        }
        unless(!entry.traits.tied, ObjectRefusal::Locked)?;
        match self.candidate(journal.now, id, |_, _| true) {
            to @ Some(_) => {
                wait_unless(self.recall(
                    journal,
                    id,
                    Recall::HandOver { to, unless_locked: false },
                ))?;
                self.set_owner(journal, id, to, Tenure::Assigned);
            }
            None => {
                self.entries[&id].tenure = Tenure::Assigned;
                self.save(journal, id);
            }
        }
        Ok(())
    }

    fn despawn(
        &mut self,
        shared: &mut Shared,
        by: SessionId,
        id: ObjectId,
        last: &State,
    ) -> Result<(), ObjectRefusal> {
        let Ok(entry) = self.live(id) else { return Ok(()) };
        unless(entry.owner == Some(by), ObjectRefusal::Contested)?;
        let Shared { journal, history, .. } = shared;
        history.note(journal, (self.id, id), self.clients[&by].player, Deed::Removed, entry);
        self.edit(journal, id, |it| it.state = State { version: it.state.version, ..last.clone() });
        self.remove(journal, id, Life::Despawned);
        Ok(())
    }

    /// The row that a peer means by a record's name, if it may read it, or write it.
    pub fn record_key(
        &self,
        by: SessionId,
        record: &RecordName,
        writes: bool,
    ) -> Result<Key, ObjectRefusal> {
        let client = &self.clients[&by];
        let (scope, is_for_referees) = Scope::of(&record.name).ok_or(ObjectRefusal::Denied)?;
        let player = record.player.unwrap_or(client.player);
        let is_own = player == client.player && !(writes && is_for_referees);
        unless(is_own || client.is_referee, ObjectRefusal::Denied)?;
        let owner = match scope {
            Scope::Player => RecordOwner::Player(player),
            Scope::World => RecordOwner::World(self.id),
        };
        Ok(Key::record(owner, &record.name))
    }

    fn get(
        &mut self,
        shared: &mut Shared,
        by: SessionId,
        name: &RecordName,
        watches: bool,
    ) -> Result<Reply, Unmet> {
        let key = self.record_key(by, name, false)?;
        wait_unless(shared.records.load(&mut shared.journal.rows, &key))?;
        let client = &mut self.clients[&by];
        if watches && !client.watches.contains_key(name) {
            unless(client.watches.len() < MAX_WATCHES, ObjectRefusal::Quota)?;
            client.watches.insert(name.clone(), key.clone());
            shared.records.watch(key.clone(), (self.id, by, name.clone()));
        }
        Ok(Reply::Record(shared.records.get(&key)))
    }
}
