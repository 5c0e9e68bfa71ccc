//! Keeps the registry and an owner in step: what it holds, and what state those objects are in.

use neighbourcast_shared::{
    object::{Holder, ObjectId, State},
    table::Table,
    wire::registry::{Change, Checkpoint, Fate, FromRegistry},
};

use super::{journal::Journal, realm::Realm};

impl Realm {
    /// Corrects a peer that has just attached, and may have missed any message.
    pub fn reconcile(&self, journal: &mut Journal, holder: Holder, held: &[(ObjectId, u64)]) {
        for &(id, epoch) in held {
            let ended = match self.records.get(&id) {
                Some(record) if record.owner == Some(holder) => continue,
                Some(record) => FromRegistry::Ended(id, record.epoch, record.fate()),
                None => FromRegistry::Ended(id, epoch.saturating_add(1), Fate::Removed),
            };
            self.tell(journal, holder, ended);
        }
        let held: Table<_, _> = held.iter().copied().collect();
        for &id in &self.clients[&holder].owned {
            if held.get(&id) != Some(&self.records[&id].epoch) {
                self.send_grant(journal, id);
            }
        }
    }

    pub fn on_checkpoint(&mut self, journal: &mut Journal, from: Holder, checkpoint: Checkpoint) {
        let (Checkpoint { object: id, change }, now) = (checkpoint, journal.now);
        let Some(record) = self.records.get(&id).filter(|it| !it.is_removed) else { return };
        let (version, persistent) = (record.state.version, record.traits.persistent);
        if record.owner == Some(from) {
            let kept = (version, &record.state.data, record.state.locked);
            let is_news = |new: &State| (new.version, &new.data, new.locked) != kept;
            let has_new_data = matches!(&change, Change::Whole(state) if is_news(state));
            self.edit(journal, id, |record| {
                (record.state_epoch, record.checkpointed) = (record.epoch, Some(now));
                match change {
                    Change::Moved(course) => record.state.course = course,
                    Change::Whole(state) => record.state = state,
                }
            });
            if has_new_data {
                journal.changed.insert((self.world, id));
            } else if persistent {
                journal.moved.insert((self.world, id));
            }
        } else if let Change::Whole(State { data, version: theirs, .. }) = change
            // A door that was opened just as it changed hands must stay open.
            && record.previous == Some(from)
            && theirs > version
            && record.state_epoch < record.epoch
        {
            self.edit(journal, id, |it| (it.state.data, it.state.version) = (data, theirs));
            journal.changed.insert((self.world, id));
            self.send_grant(journal, id);
        }
    }
}
