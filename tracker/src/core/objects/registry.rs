//! The worlds of one leader's term, and the way in for what peers say.

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    object::{Holder, ObjectId},
    table::Table,
    time::Time,
    wire::{
        Sighting,
        registry::{FromRegistry, Petition, ToRegistry},
    },
};

use super::{
    client::{Client, Path},
    journal::Journal,
    realm::Realm,
    record::{Record, RequestId},
    store::StoreContents,
    tuning::*,
};

pub struct Registry {
    pub journal: Journal,
    pub realms: Table<WorldId, Realm>,
    motion_written: Time,
}

impl Registry {
    pub fn new(now: Time, clock_ms: u64, contents: StoreContents) -> Self {
        let mut journal = Journal::new(now, clock_ms, contents.term, &contents.seed);
        let mut worlds = Table::<WorldId, Table<ObjectId, Record>>::default();
        for (world, id, record) in contents.records {
            worlds.entry(world).or_default().insert(id, record);
        }
        let realm = |(world, records)| (world, Realm::new(&mut journal, world, records));
        Self { realms: worlds.into_iter().map(realm).collect(), journal, motion_written: now }
    }

    /// Takes word of where a peer is, from the shard that serves it. Says whether it is attached by that.
    pub fn on_report(&mut self, shard: PeerId, world: WorldId, peer: Sighting) -> bool {
        let (journal, holder) = (&mut self.journal, Holder::new(peer.card.id, peer.card.session));
        let Some(realm) = self.realms.get_mut(&world) else { return false };
        let (now, has_objects) = (journal.now, realm.len() > 0);
        let client = realm.clients.get_mut(&holder);
        // During a hand-off both shards hear the peer for a moment.
        let is_elsewhere = client.as_ref().is_some_and(|it| it.is_present(now));
        let Some(client) =
            client.filter(|it| it.path.as_ref().is_some_and(|path| path.shard == shard))
        else {
            journal.outgoing.extend((has_objects && !is_elsewhere).then_some((
                shard,
                holder,
                FromRegistry::Invite,
            )));
            return false;
        };
        let has_jumped = client.at(now).distance(&peer.mover) > DRIFT_RANGE * client.sight()
            || client.mover.interest.sight < peer.mover.interest.sight;
        let is_due = has_jumped || now - client.reviewed >= REVIEW_SPACING;
        (client.mover, client.heard, client.path) =
            (peer.mover, now, Some(Path { shard, card: peer.card }));
        if is_due {
            realm.index_client(holder);
            realm.review(journal, holder);
        }
        true
    }

    pub fn on_message(
        &mut self,
        shard: PeerId,
        world: WorldId,
        peer: Sighting,
        message: ToRegistry,
    ) {
        let (journal, holder) = (&mut self.journal, Holder::new(peer.card.id, peer.card.session));
        let ToRegistry { attachment, body } = message;
        if let Petition::Attach { key, held, capacity } = body {
            let realm = self
                .realms
                .entry(world)
                .or_insert_with(|| Realm::new(journal, world, Table::default()));
            let client = realm.clients.entry(holder).or_insert_with(|| Client::new(journal.now));
            if attachment <= client.attachment {
                return;
            }
            (client.attachment, client.mover, client.heard) = (attachment, peer.mover, journal.now);
            client.path = Some(Path { shard, card: peer.card });
            client.set_capacity(capacity);
            client.viewers.clear();
            client.refused.clear();
            let ours = journal.signer.key();
            journal.must_confirm = true;
            realm.index_client(holder);
            realm.tell(journal, holder, FromRegistry::Attached(attachment, ours));
            // What it holds under another key was lost with that registry, and it will spawn that again.
            realm.reconcile(journal, holder, if key == Some(ours) { &held } else { &[] });
            return realm.review(journal, holder);
        }
        let client = self.realms.get(&world).and_then(|realm| realm.clients.get(&holder));
        match client.filter(|it| it.path.is_some()).map(|it| it.attachment) {
            Some(current) if current == attachment => {}
            Some(current) if current > attachment => return,
            _ => return journal.outgoing.push((shard, holder, FromRegistry::Invite)),
        }
        let is_attached = self.on_report(shard, world, peer);
        let (journal, realm) = (&mut self.journal, &mut self.realms[&world]);
        match body {
            Petition::Request(number, request) if is_attached => {
                realm.on_request(journal, RequestId { holder, number }, request)
            }
            Petition::Checkpoint(all, capacity) => {
                realm.clients[&holder].set_capacity(capacity);
                all.into_iter().for_each(|it| realm.on_checkpoint(journal, holder, it));
            }
            _ => {}
        }
    }

    /// Messages to and from this shard's peers may have been lost, so they must attach again.
    pub fn on_shard_lost(&mut self, shard: PeerId) {
        for realm in self.realms.values_mut() {
            let is_cut_off =
                |client: &Client| client.path.as_ref().is_some_and(|it| it.shard == shard);
            let cut_off = realm.clients.iter().filter(|(_, client)| is_cut_off(client));
            for holder in cut_off.map(|(&holder, _)| holder).collect::<Vec<_>>() {
                realm.detach(holder);
            }
        }
    }

    /// While it `is_patient`, nobody is given up for silence, since it was we who were not listening.
    pub fn tick(&mut self, is_patient: bool) {
        let journal = &mut self.journal;
        for _ in 0..MAX_TIMERS_A_TICK {
            let Some(&(_, world, id)) =
                journal.timers.first().filter(|it| it.0 <= journal.clock_ms)
            else {
                break;
            };
            self.realms[&world].on_due(journal, id);
        }
        if !is_patient {
            self.realms.values_mut().for_each(|realm| realm.tick(journal));
        }
        self.realms.retain(|_, realm| !realm.records.is_empty() || !realm.clients.is_empty());
        if journal.now - self.motion_written >= MOTION_WRITE {
            self.motion_written = journal.now;
            journal.changed.extend(journal.moved.drain(..));
        }
    }

    /// What must be written before the waiting messages may go; none if they may go now.
    pub fn take_changes(&mut self) -> Option<Vec<(WorldId, ObjectId, Option<Record>)>> {
        let Self { journal, realms, .. } = self;
        (std::mem::take(&mut journal.must_confirm) || !journal.changed.is_empty()).then(|| {
            let record = |world, id| realms.get(&world)?.records.get(&id).cloned();
            journal.changed.drain(..).map(|(world, id)| (world, id, record(world, id))).collect()
        })
    }
}
