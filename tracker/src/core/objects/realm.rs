//! One world's objects and peers, and the few changes that all rules are made of.

use bytes::Bytes;
use neighbourcast_shared::{
    geometry::Vec3,
    id::WorldId,
    motion::Course,
    object::{Holder, ObjectId, ObjectRefusal},
    table::Table,
    wire::registry::{FromRegistry, Granted},
};
use rstar::{
    RTree,
    primitives::{GeomWithData, Rectangle},
};

use super::{
    client::Client,
    journal::Journal,
    record::{Record, RequestId, Tenure},
    tuning::*,
};

type Place = GeomWithData<[f64; 2], ObjectId>;
type View = GeomWithData<Rectangle<[f64; 2]>, Holder>;

pub struct Realm {
    pub world: WorldId,
    pub records: Table<ObjectId, Record>,
    pub clients: Table<Holder, Client>,
    /// The objects that are not removed.
    places: RTree<Place>,
    /// Around each attached peer, all that it may see.
    views: RTree<View>,
}

impl Realm {
    pub fn new(journal: &mut Journal, world: WorldId, records: Table<ObjectId, Record>) -> Self {
        let (mut clients, mut places) = (Table::<Holder, Client>::default(), Vec::new());
        journal.records += records.len();
        for (&id, record) in &records {
            journal.timers.extend(record.due.map(|due| (due, world, id)));
            places.extend((!record.is_removed).then(|| Place::new(record.place(), id)));
            if let Some(owner) = record.owner {
                clients.entry(owner).or_insert_with(|| Client::new(journal.now)).owned.insert(id);
            }
        }
        Self { world, records, clients, places: RTree::bulk_load(places), views: RTree::new() }
    }

    /// How many objects there are.
    pub fn len(&self) -> usize {
        self.places.size()
    }

    pub fn objects_near(&self, at: Vec3, radius: f64) -> impl Iterator<Item = ObjectId> + '_ {
        let near = self.places.locate_within_distance([at.x, at.y], radius * radius);
        near.take(MAX_SEARCH).map(|place| place.data)
    }

    /// The peers that may see this place, and some that are a little further off.
    pub fn clients_near(&self, at: Vec3) -> impl Iterator<Item = Holder> + '_ {
        self.views.locate_all_at_point(&[at.x, at.y]).take(MAX_SEARCH).map(|view| view.data)
    }

    /// Brings the index of peers up to date with one of them.
    pub fn index_client(&mut self, holder: Holder) {
        let client = &mut self.clients[&holder];
        let (at, range) =
            (client.mover.course.position, client.range(VIEWING_RANGE, client.sight()));
        let square = [[at.x - range, at.y - range], [at.x + range, at.y + range]];
        let view = |[min, max]: [[f64; 2]; 2]| View::new(Rectangle::from_corners(min, max), holder);
        let new = client.path.is_some().then_some(square);
        let old = std::mem::replace(&mut client.indexed, new);
        if old != new {
            old.map(|old| self.views.remove(&view(old)));
            new.into_iter().for_each(|new| self.views.insert(view(new)));
        }
    }

    pub fn detach(&mut self, holder: Holder) {
        self.clients[&holder].path = None;
        self.index_client(holder);
    }

    pub fn tell(&self, journal: &mut Journal, to: Holder, message: FromRegistry) {
        if let Some(path) = self.clients.get(&to).and_then(|client| client.path.as_ref()) {
            journal.outgoing.push((path.shard, to, message));
        }
    }

    pub fn answer(
        &mut self,
        journal: &mut Journal,
        to: RequestId,
        answer: Result<Bytes, ObjectRefusal>,
    ) {
        let refused = &mut self.clients[&to.holder].refused;
        if refused.len() >= 2 * REFUSALS_KEPT {
            refused.drain(..REFUSALS_KEPT);
        }
        refused.extend(answer.as_ref().err().map(|&refusal| (to.number, refusal)));
        self.tell(journal, to.holder, FromRegistry::Answer(to.number, answer));
    }

    /// Sends an object to its owner.
    pub fn send_grant(&self, journal: &mut Journal, id: ObjectId) {
        let record = &self.records[&id];
        let Some(owner) = record.owner else { return };
        let age = record.checkpointed.map(|then| (journal.now - then).as_millis());
        let granted = Granted {
            grant: journal.signer.grant(self.world, owner, id, record.epoch),
            traits: record.traits.clone(),
            state: record.state.clone(),
            state_epoch: record.state_epoch,
            age_ms: age.and_then(|age| age.try_into().ok()).unwrap_or(u32::MAX),
        };
        self.tell(journal, owner, FromRegistry::Granted(Box::new(granted)));
    }

    /// Changes a record, and keeps the index and the timers in step. The caller says when it is written.
    pub fn edit(&mut self, journal: &mut Journal, id: ObjectId, edit: impl FnOnce(&mut Record)) {
        let record = self.records.entry(id).or_insert_with(|| {
            journal.records += 1;
            Record { is_removed: true, ..Record::default() }
        });
        let place = |record: &Record| (!record.is_removed).then(|| Place::new(record.place(), id));
        let (old_place, old_due) = (place(record), record.due);
        edit(record);
        if place(record) != old_place {
            old_place.map(|old| self.places.remove(&old));
            place(record).into_iter().for_each(|new| self.places.insert(new));
        }
        if record.due != old_due {
            old_due.map(|due| journal.timers.remove(&(due, self.world, id)));
            journal.timers.extend(record.due.map(|due| (due, self.world, id)));
        }
    }

    /// Begins a new epoch with this owner or none, and tells the old owner and the new.
    pub fn set_owner(
        &mut self,
        journal: &mut Journal,
        id: ObjectId,
        to: Option<Holder>,
        tenure: Tenure,
    ) {
        let (epoch, from) = (journal.next_epoch(), self.records[&id].owner);
        self.edit(journal, id, |record| {
            (record.epoch, record.owner, record.tenure) = (epoch, to, tenure);
            if from.is_some() && from != to {
                (record.previous, record.state.locked) = (from, false);
            }
            match to {
                Some(_) => record.due = None,
                None => record.state.course = Course::new(record.state.course.position, Vec3::ZERO),
            }
        });
        journal.changed.insert((self.world, id));
        tracing::debug!(object = %id, ?from, ?to, ?tenure, "an object changed hands");
        if let Some(from) = from.filter(|&from| Some(from) != to) {
            self.clients[&from].owned.swap_remove(&id);
            self.tell(journal, from, FromRegistry::Ended(id, epoch, self.records[&id].fate()));
        }
        if let Some(to) = to {
            self.clients[&to].owned.insert(id);
            self.send_grant(journal, id);
            let viewers: Vec<_> =
                self.clients_near(self.records[&id].state.course.position).collect();
            viewers.into_iter().for_each(|viewer| self.introduce(journal, viewer, id));
        }
    }

    /// Removes an object, and tells all near it. They do not wait for its owner, which may be dead.
    pub fn remove(&mut self, journal: &mut Journal, id: ObjectId, taker: Option<RequestId>) {
        let (forgotten, now) = (journal.after(REMOVAL_MEMORY), journal.clock_ms);
        let owner = self.records[&id].owner;
        self.edit(journal, id, |record| {
            (record.is_removed, record.won_by) = (true, taker);
            let respawns = record.traits.respawn_ms.map(|delay| now + delay);
            record.due = if record.stays_taken() { respawns } else { Some(forgotten) };
        });
        self.set_owner(journal, id, None, Tenure::Assigned);
        let record = &self.records[&id];
        for viewer in
            self.clients_near(record.state.course.position).filter(|&it| Some(it) != owner)
        {
            self.tell(journal, viewer, FromRegistry::Ended(id, record.epoch, record.fate()));
        }
    }

    /// Drops the record of an object that was removed.
    pub fn forget(&mut self, journal: &mut Journal, id: ObjectId) {
        self.edit(journal, id, |record| record.due = None);
        self.records.swap_remove(&id);
        journal.records -= 1;
        journal.changed.insert((self.world, id));
    }
}
