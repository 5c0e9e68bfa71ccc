//! Transactions: several changes to objects and records, of which all are made or none.

use neighbourcast_shared::{
    object::{ObjectId, ObjectRefusal, SessionId},
    table::Set,
    wire::registry::{Change, Effect, FromRegistry, Recall},
};

use super::{
    entry::{Entry, Life},
    history::Deed,
    layout::Key,
    queue::Unmet,
    requests::{unless, wait_unless},
    term::Shared,
    world::World,
};

impl World {
    /// Gives the objects that it spawned.
    pub fn transact(
        &mut self,
        shared: &mut Shared,
        by: SessionId,
        changes: &[Change],
    ) -> Result<Vec<ObjectId>, Unmet> {
        let keys = self.check_rights(shared, by, changes)?;
        let client = &self.clients[&by];
        let payer = (!client.is_referee).then_some(client.player);
        // Every owner and the store are asked at once.
        let mut is_ready = true;
        for (change, key) in changes.iter().zip(&keys) {
            is_ready &= match (change, key) {
                (Change::Object { object, .. }, _) => {
                    self.recall(&mut shared.journal, *object, Recall::Hold)
                }
                (_, Some(key)) => {
                    shared.records.load_for_write(&mut shared.journal.rows, key, payer)
                }
                _ => true,
            };
        }
        wait_unless(is_ready)?;
        self.check_versions(shared, by, changes, &keys)?;
        let writes = || {
            changes.iter().zip(&keys).filter_map(|(change, key)| match change {
                Change::Record(_, _, Effect::Set(data)) => Some((key.as_ref()?, Some(data))),
                Change::Record(_, _, Effect::Remove) => Some((key.as_ref()?, None)),
                _ => None,
            })
        };
        unless(
            payer.is_none_or(|payer| shared.records.has_room(payer, writes())),
            ObjectRefusal::Quota,
        )?;
        for (key, data) in writes() {
            shared.records.write(&mut shared.journal.rows, key, data.cloned(), payer);
        }
        let mut spawned = Vec::new();
        for change in changes {
            match change {
                Change::Object { object, effect: Effect::Remove, .. } => {
                    self.remove_for(shared, by, *object, Life::Taken)
                }
                Change::Object { object, .. } => self.change_object(shared, by, *object, change),
                Change::Spawn(new) => {
                    self.spawn(&mut shared.journal, by, new);
                    spawned.push(new.id);
                }
                Change::Record(..) => {}
            }
        }
        Ok(spawned)
    }

    /// Refuses what no owner or record could make right. Gives the row of each change to a record.
    fn check_rights(
        &self,
        shared: &Shared,
        by: SessionId,
        changes: &[Change],
    ) -> Result<Vec<Option<Key>>, ObjectRefusal> {
        let client = &self.clients[&by];
        let mut keys = Vec::new();
        let mut objects = Set::default();
        for change in changes {
            let mut key = None;
            let is_first = match change {
                Change::Record(name, _, effect) => {
                    key = Some(self.record_key(by, name, *effect != Effect::Keep)?);
                    !keys.contains(&key)
                }
                Change::Object { object, access, editors, .. } => {
                    let entry = self.entries.get(object).filter(|it| !it.is_removed());
                    let is_creator =
                        entry.is_some_and(|it| it.traits.creator == Some(client.player));
                    self.check_reach(&shared.journal, by, *object)?;
                    let keeps_rights = access.is_none() && editors.is_none();
                    unless(keeps_rights || is_creator || client.is_referee, ObjectRefusal::Denied)?;
                    objects.insert(*object)
                }
                Change::Spawn(new) => {
                    unless(self.check_spawn(&shared.journal, by, new)?, ObjectRefusal::Changed)?;
                    objects.insert(new.id)
                }
            };
            unless(is_first, ObjectRefusal::Denied)?;
            keys.push(key);
        }
        Ok(keys)
    }

    fn check_versions(
        &self,
        shared: &Shared,
        by: SessionId,
        changes: &[Change],
        keys: &[Option<Key>],
    ) -> Result<(), ObjectRefusal> {
        for (change, key) in changes.iter().zip(keys) {
            let (demanded, version) = match (change, key) {
                (Change::Record(_, demanded, _), Some(key)) => {
                    (demanded, shared.records.get(key).version)
                }
                (Change::Object { object, if_version, .. }, _) => {
                    let Entry { state, owner, .. } = &self.entries[object];
                    let is_open =
                        !state.locked || *owner == Some(by) || self.clients[&by].is_referee;
                    unless(is_open, ObjectRefusal::Locked)?;
                    (if_version, state.version)
                }
                _ => continue,
            };
            unless(demanded.is_none_or(|it| it == version), ObjectRefusal::Changed)?;
        }
        Ok(())
    }

    /// Its owner gets it back with its next grant, unless the change has ended that peer's right.
    fn change_object(&mut self, shared: &mut Shared, by: SessionId, id: ObjectId, change: &Change) {
        let Change::Object { effect, access, editors, .. } = change.clone() else { return };
        if effect == Effect::Keep && access.is_none() && editors.is_none() {
            return;
        }
        let Shared { journal, history, .. } = shared;
        history.note(
            journal,
            (self.id, id),
            self.clients[&by].player,
            Deed::Changed,
            &self.entries[&id],
        );
        self.edit(journal, id, |entry| {
            if let Effect::Set(data) = effect {
                entry.state.data = data;
                entry.state.version += 1;
            }
            entry.traits.access = access.unwrap_or(entry.traits.access);
            entry.traits.editors = editors.unwrap_or(std::mem::take(&mut entry.traits.editors));
        });
        let entry = &self.entries[&id];
        if entry.owner != Some(by) {
            self.tell(
                journal,
                by,
                FromRegistry::Edited(id, entry.state.version, entry.state.data.clone()),
            );
        }
        match entry.owner {
            Some(owner) if self.clients[&owner].may_touch(&entry.traits) => {
                self.set_owner(journal, id, Some(owner), entry.tenure)
            }
            Some(_) => self.vacate(journal, id),
            None => self.offer(journal, id),
        }
    }
}
