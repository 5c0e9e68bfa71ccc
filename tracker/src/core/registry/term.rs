//! The worlds of one leader's term, and the way in for what peers say.

use neighbourcast_shared::{
    id::{PeerId, PlayerId, WorldId},
    object::{MAX_REFEREED, SessionId},
    record::MAX_CHANGES,
    table::{Set, Table},
    time::Time,
    wire::{
        Sighting,
        registry::{Attach, Body, FromRegistry, Reply, RequestId, ToRegistry},
    },
};

use super::{
    answers::Answers,
    client::{Client, Path},
    history::History,
    journal::Journal,
    layout::{Key, Row, Section},
    records::Records,
    store::{StoreContents, StoreRequest},
    tuning::*,
    world::World,
};

/// What is not any one world's.
pub struct Shared {
    pub journal: Journal,
    pub records: Records,
    pub answers: Answers,
    pub history: History,
}

pub struct Registry {
    pub shared: Shared,
    pub worlds: Table<WorldId, World>,
    /// When motion is next written, and the rest of the housekeeping done.
    next_sweep: Time,
    next_trim: Time,
}

impl Registry {
    pub fn new(now: Time, clock_ms: u64, contents: StoreContents, has_store: bool) -> Self {
        let StoreContents {
            term,
            secrets,
            objects,
            answers,
            history,
            mut world_names,
            has_records,
            ..
        } = contents;
        let mut journal = Journal::new(now, clock_ms, term, &secrets.seed, has_store);
        journal.rows.note_belongings(has_records || !objects.is_empty());
        let world = |(id, entries)| {
            let mut world = World::stored(&mut journal, id, entries);
            world.name = world_names.swap_remove(&id).map(|name| (name, true));
            (id, world)
        };
        let worlds = objects.into_iter().map(world).collect();
        let shared = Shared {
            journal,
            records: Records::new(has_records),
            answers: Answers::new(answers),
            history: History::new(history),
        };
        Self { shared, worlds, next_sweep: now + SWEEP, next_trim: now }
    }

    /// Takes the place of an earlier term whose store has lost everything, and has all written again.
    pub fn take_over(&mut self, earlier: Self) {
        let Shared { records, answers, history, .. } = earlier.shared;
        let journal = &mut self.shared.journal;
        for (id, old) in earlier.worlds {
            let mut world = World::stored(journal, id, old.entries);
            world.name = old.name.map(|(name, _)| (name, false));
            Vec::from_iter(world.entries.keys().copied())
                .into_iter()
                .for_each(|it| world.save(journal, it));
            self.worlds.insert(id, world);
        }
        journal.rows.confirm();
        self.shared.records.take_over(&mut journal.rows, records);
        answers.write_all(journal);
        history.write_all(journal);
        self.shared.answers = answers;
        self.shared.history = history;
    }

    /// Whether it needs to know where peers are.
    pub fn is_in_use(&self) -> bool {
        !self.worlds.is_empty() || !self.shared.answers.is_empty()
    }

    /// Takes word of where a peer is, from the shard that serves it. Says whether it is attached by that.
    pub fn on_report(&mut self, shard: PeerId, id: WorldId, peer: Sighting) -> bool {
        let session = SessionId::new(peer.card.id, peer.card.session);
        let journal = &mut self.shared.journal;
        let now = journal.now;
        let world = self.worlds.get_mut(&id);
        let has_objects = world.as_ref().is_some_and(|it| it.len() > 0);
        let client = world.and_then(|it| it.clients.get_mut(&session));
        // During a hand-off both shards hear the peer for a moment.
        let is_elsewhere = client.as_ref().is_some_and(|it| it.is_present(now));
        let Some(client) =
            client.filter(|it| it.path.as_ref().is_some_and(|path| path.shard == shard))
        else {
            let is_owed = || self.shared.answers.of_player(peer.card.player()).len() > 0;
            if !is_elsewhere && (has_objects || is_owed()) {
                journal.outgoing.push((shard, session, FromRegistry::Invite));
            }
            return false;
        };
        let has_jumped = client.at(now).distance(&peer.mover) > DRIFT_RANGE * client.sight();
        let sees_more = client.mover.interest.sight < peer.mover.interest.sight;
        let is_due = has_jumped || sees_more || now - client.reviewed >= REVIEW_SPACING;
        if has_jumped {
            client.settles = client.settles.max(now + SETTLING);
        }
        client.mover = peer.mover;
        client.heard = now;
        client.path = Some(Path { shard, card: peer.card });
        if is_due && !client.has_left {
            let is_paid = client.is_paid;
            let world = &mut self.worlds[&id];
            world.index_client(session);
            world.review(journal, session);
            world.show(journal);
            if !is_paid {
                self.pay(id, session);
            }
        }
        true
    }

    pub fn on_message(&mut self, shard: PeerId, id: WorldId, peer: Sighting, message: ToRegistry) {
        let session = SessionId::new(peer.card.id, peer.card.session);
        let ToRegistry { attachment, body } = message;
        if let Body::Holding(_) | Body::Attach(_) = body {
            let now = self.shared.journal.now;
            let world = self.worlds.entry(id).or_insert_with(|| World::empty(id));
            let client = world.clients.entry(session).or_insert_with(|| Client::new(session, now));
            if attachment <= client.attachment {
                return;
            }
            if client.holding.0 != attachment {
                client.holding = (attachment, Vec::new());
            }
            match body {
                Body::Attach(attach) => self.on_attach(shard, id, peer, *attach),
                Body::Holding(held) if client.holding.1.len() < 2 * MAX_REFEREED => {
                    client.holding.1.extend(held)
                }
                _ => {}
            }
            return;
        }
        let client = self.worlds.get(&id).and_then(|world| world.clients.get(&session));
        match client.filter(|it| it.path.is_some()).map(|it| it.attachment) {
            Some(current) if current == attachment => {}
            Some(current) if current > attachment => return,
            _ => return self.shared.journal.outgoing.push((shard, session, FromRegistry::Invite)),
        }
        // Its objects' places are taken first, since the review that follows judges by them.
        let shared = &mut self.shared;
        let world = &mut self.worlds[&id];
        let body = match body {
            Body::Checkpoint(all, capacity) => {
                world.clients[&session].set_capacity(capacity);
                all.into_iter().for_each(|it| world.on_checkpoint(shared, session, it));
                None
            }
            body => Some(body),
        };
        let is_attached = self.on_report(shard, id, peer);
        let shared = &mut self.shared;
        let world = &mut self.worlds[&id];
        let client = &mut world.clients[&session];
        let mut may_unblock = false;
        match body.filter(|_| is_attached) {
            Some(Body::Change(change)) if client.changes.len() < MAX_CHANGES => {
                client.changes.push(*change)
            }
            Some(Body::Request { number, deadline, request }) => {
                let recalls = world.recalls.len();
                world.on_request(shared, RequestId { session, number }, deadline, request);
                may_unblock = world.recalls.len() < recalls;
            }
            Some(Body::Read(all)) => {
                for read in all {
                    if read.session == session {
                        client.refused.swap_remove(&read.number);
                    }
                    shared.answers.forget(&mut shared.journal, client.player, read);
                }
            }
            Some(Body::Yield(answer)) => {
                world.on_yield(shared, session, *answer);
                may_unblock = true;
            }
            Some(Body::Seen(number)) => {
                client.view.on_seen(number);
                world.unshown.insert(session);
            }
            _ => {}
        }
        self.proceed(id, may_unblock);
    }

    fn on_attach(&mut self, shard: PeerId, id: WorldId, peer: Sighting, attach: Attach) {
        let session = SessionId::new(peer.card.id, peer.card.session);
        let Shared { journal, records, answers, .. } = &mut self.shared;
        let world = &mut self.worlds[&id];
        let client = &mut world.clients[&session];
        let (attachment, held) = std::mem::take(&mut client.holding);
        client.attachment = attachment;
        client.player = peer.card.player();
        client.is_referee = peer.card.is_referee;
        client.mover = peer.mover;
        client.heard = journal.now;
        client.settles = journal.now + SETTLING;
        client.path = Some(Path { shard, card: peer.card });
        client.is_paid = false;
        client.set_capacity(attach.capacity);
        client.viewers.clear();
        client.refused.clear();
        client.changes.clear();
        client.watches.drain(..).for_each(|(name, key)| records.unwatch(&key, session, &name));
        let open = Set::from_iter(attach.open);
        let is_read = |number: u32| number <= attach.last_request && !open.contains(&number);
        let read = answers
            .of_player(client.player)
            .filter(|it| it.session == session && is_read(it.number));
        Vec::from_iter(read).into_iter().for_each(|it| answers.forget(journal, client.player, it));
        let shown = client.view.on_attach(journal, attach.seen);
        let blocked = Set::from_iter(attach.blocked);
        if std::mem::replace(&mut client.blocked, blocked.clone()) != blocked {
            world.has_blocks = true;
            world.clients.values_mut().for_each(|it| it.view.scanned = None);
        }
        world.set_crowd(session, attach.crowd.map(|tag| (shard, tag)));
        if world.name.is_none() {
            world.name =
                attach.world_name.filter(|it| WorldId::named(it) == id).map(|it| (it, false));
        }
        let key = journal.signer.key();
        journal.rows.confirm();
        world.index_client(session);
        world.tell(journal, session, FromRegistry::Attached { attachment, key, shown });
        // What it holds under another key was lost with that registry, and it will spawn that again.
        world.reconcile(journal, session, if attach.key == Some(key) { &held } else { &[] });
        if !world.clients[&session].has_left {
            world.review(journal, session);
        }
        self.pay(id, session);
        self.proceed(id, false);
    }

    /// Gives a peer the takes and transactions whose answers its player never read.
    fn pay(&mut self, id: WorldId, session: SessionId) {
        let Shared { journal, answers, .. } = &mut self.shared;
        let player = self.worlds[&id].clients[&session].player;
        let mut is_paid = true;
        for request in Vec::from_iter(answers.of_player(player).filter(|it| it.session != session))
        {
            let Some(answer) = answers.get(request) else { continue };
            // The same player may be playing on another machine, which will read its own.
            let other =
                self.worlds.get(&answer.world).and_then(|it| it.clients.get(&request.session));
            if request.session.peer() != session.peer() && other.is_some_and(|it| !it.has_left) {
                is_paid = false;
            } else if answer.reply == Reply::Done {
                answers.forget(journal, player, request);
            } else {
                self.worlds[&id].repeat_removal(journal, session, &answer.reply);
                self.worlds[&id].tell(
                    journal,
                    session,
                    FromRegistry::Owed(request, answer.reply.clone()),
                );
            }
        }
        self.worlds[&id].clients[&session].is_paid = is_paid;
    }

    /// Does what has become possible in a world, and tells its peers.
    fn proceed(&mut self, id: WorldId, may_unblock: bool) {
        let world = &mut self.worlds[&id];
        if may_unblock {
            world.retry(&mut self.shared);
            world.finish_recalls(&mut self.shared.journal);
        }
        world.show(&mut self.shared.journal);
        for ((world, session, name), record) in self.shared.records.take_news() {
            if let Some(world) = self.worlds.get(&world) {
                world.tell(&mut self.shared.journal, session, FromRegistry::Record(name, record));
            }
        }
    }

    pub fn proceed_all(&mut self) {
        let is_busy =
            |it: &&World| !(it.queue.is_empty() && it.recalls.is_empty() && it.unshown.is_empty());
        for id in Vec::from_iter(self.worlds.values().filter(is_busy).map(|it| it.id)) {
            self.proceed(id, true);
        }
    }

    /// Removes a player's records, and gives how many there were. `stored` are those in the store.
    pub fn erase_records(&mut self, player: PlayerId, stored: Vec<Key>) -> usize {
        let count = self.shared.records.erase(&mut self.shared.journal.rows, player, stored);
        self.worlds.keys().next().copied().into_iter().for_each(|id| self.proceed(id, false));
        count
    }

    /// Messages to and from this shard's peers may have been lost, so they must attach again.
    pub fn on_shard_lost(&mut self, shard: PeerId) {
        for world in self.worlds.values_mut() {
            let is_cut_off =
                |client: &Client| client.path.as_ref().is_some_and(|it| it.shard == shard);
            let cut_off = world.clients.iter().filter(|(_, client)| is_cut_off(client));
            for session in Vec::from_iter(cut_off.map(|(&session, _)| session)) {
                world.detach(session);
            }
        }
    }

    /// While it `is_patient`, nobody is given up for silence, since it was we who were not listening.
    pub fn tick(&mut self, is_patient: bool) {
        let Shared { journal, records, answers, history } = &mut self.shared;
        for _ in 0..MAX_TIMERS_A_TICK {
            let Some(&(_, world, id)) =
                journal.timers.first().filter(|it| it.0 <= journal.clock_ms)
            else {
                break;
            };
            self.worlds[&world].on_due(journal, id);
        }
        for world in self.worlds.values_mut().filter(|_| !is_patient) {
            for (session, client) in world.tick(journal) {
                client.watches.iter().for_each(|(name, key)| records.unwatch(key, session, name));
            }
        }
        self.worlds.retain(|id, world| {
            let is_in_use = !world.entries.is_empty() || !world.clients.is_empty();
            if !is_in_use && world.name.as_ref().is_some_and(|(_, is_stored)| *is_stored) {
                journal.rows.delete(Key(Section::Worlds, id.0.into()));
            }
            is_in_use
        });
        if journal.now >= self.next_trim {
            self.next_trim = journal.now + TRIM;
            history.trim(journal);
        }
        if journal.now >= self.next_sweep {
            self.next_sweep = journal.now + SWEEP;
            answers.expire(journal);
            // A store that has been wiped is found out even while nothing changes.
            if !self.worlds.is_empty() {
                journal.rows.confirm();
            }
            self.save_motion();
        }
        self.proceed_all();
    }

    pub fn save_motion(&mut self) {
        let journal = &mut self.shared.journal;
        for (world, id) in std::mem::take(&mut journal.moved) {
            self.worlds.get(&world).into_iter().for_each(|it| it.save_motion(journal, id));
        }
    }

    /// The job that must be done before the waiting messages may go; none if they may go now.
    pub fn take_job(&mut self) -> Option<StoreRequest> {
        let Shared { journal, records, .. } = &mut self.shared;
        let reads = records.take_wanted();
        if !reads.is_empty() {
            journal.rows.confirm();
        }
        journal.rows.take().map(|batches| StoreRequest::Exchange {
            term: journal.term,
            batches,
            reads,
        })
    }

    /// Takes the rows that the last job read. Says whether they were sound.
    pub fn on_exchanged(&mut self, rows: Vec<Row>) -> bool {
        let has_read = !rows.is_empty();
        let is_sound =
            self.shared.records.on_read(self.shared.journal.rows.next_job() - 1, rows).is_some();
        if has_read {
            self.proceed_all();
        }
        is_sound
    }
}
