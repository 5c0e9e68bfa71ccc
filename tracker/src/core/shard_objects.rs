//! What a driver does for a shard's objects: it serves the store, and may read the registry.

use neighbourcast_shared::{
    geometry::Point,
    id::{PeerId, WorldId},
    time::Time,
};

use serde::{Deserialize, Serialize};

use super::{
    objects::{Record, StoreContents, StoreRequest},
    shard::Shard,
};

/// The seconds for which a checkpointed course is followed. A moving object has had another by then.
const LONGEST_CARRY: f64 = 2.0;

/// One object, as it was last checkpointed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectSnapshot {
    /// Where it is, carried on along its course for a moment.
    pub position: Point,
    /// Its velocity.
    pub velocity: Point,
    /// Its owner; none if it is parked.
    pub owner: Option<PeerId>,
}

/// A world, how many objects it has, and some of them.
pub type WorldObjects = (WorldId, usize, Vec<ObjectSnapshot>);

impl Shard {
    /// Sets the secret from which the key that signs grants is made. It should be random.
    pub fn set_seed(&mut self, seed: [u8; 32]) {
        self.parts.keeper.close();
        self.parts.keeper.seed = seed;
    }

    /// Promises that the driver serves [`Self::take_store_request`], from a store that all shards share.
    ///
    /// Without one, objects that nobody owns are lost when the leading shard stops.
    pub fn use_store(&mut self) {
        self.parts.keeper.close();
        self.parts.keeper.has_store = true;
    }

    /// The next job for the store. Each that is taken must be answered, if only as a failure.
    pub fn take_store_request(&mut self) -> Option<StoreRequest> {
        self.parts.keeper.request.take()
    }

    /// Answers [`StoreRequest::Open`]; none if it failed, and then it is asked again in a second.
    pub fn store_opened(&mut self, now: Time, contents: Option<StoreContents>) {
        self.wake(now);
        let clock_ms = self.parts.proxy().clock_ms;
        self.parts.keeper.on_opened(now, clock_ms, contents);
    }

    /// Answers [`StoreRequest::Write`]. After a failure the registry starts again from the store.
    pub fn store_written(&mut self, now: Time, has_succeeded: bool) {
        self.wake(now);
        self.parts.keeper.on_written(now, has_succeeded);
        self.parts.proxy().flush();
    }

    /// How many objects each world has; none unless this shard leads and has read the store.
    pub fn object_counts(&self) -> Option<Vec<(WorldId, usize)>> {
        let realms = &self.parts.keeper.registry.as_ref()?.realms;
        Some(realms.iter().map(|(&world, realm)| (world, realm.len())).collect())
    }

    /// Up to `most` objects in all, those with owners first. Only the leading shard has any.
    pub fn objects(&self, now: Time, most: usize) -> Vec<WorldObjects> {
        let realms = self.parts.keeper.registry.iter().flat_map(|registry| &registry.realms);
        let mut realms: Vec<_> = realms.filter(|(_, realm)| realm.len() > 0).collect();
        realms.sort_by_key(|(_, realm)| std::cmp::Reverse(realm.clients.len()));
        let mut room = most;
        let snapshot = |record: &Record| {
            let age =
                record.checkpointed.map_or(0.0, |then| now.secs_since(then).min(LONGEST_CARRY));
            let course = record.state.course.after(age);
            ObjectSnapshot {
                position: course.ground(),
                velocity: course.velocity.ground(),
                owner: record.owner.map(|it| it.peer()),
            }
        };
        Vec::from_iter(realms.into_iter().take(most).map(|(&world, realm)| {
            let owned = realm
                .clients
                .values()
                .flat_map(|client| &client.owned)
                .map(|id| &realm.records[id]);
            let parked = realm
                .records
                .values()
                .take(4 * most)
                .filter(|it| it.owner.is_none() && !it.is_removed);
            let shown: Vec<_> = owned.chain(parked).take(room).map(snapshot).collect();
            room -= shown.len();
            (world, realm.len(), shown)
        }))
    }
}
