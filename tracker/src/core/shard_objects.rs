//! What a driver does for a shard's objects: it serves the store, and may read the registry.

use neighbourcast_shared::{geometry::Rect, id::WorldId, object::ObjectId, time::Time};

use super::{
    objects::{Record, StoreContents, StoreRequest},
    shard::Shard,
};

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

    /// The objects in an area, as last checkpointed. Only the leading shard has any.
    pub fn objects_in(
        &self,
        world: WorldId,
        area: Rect,
    ) -> impl Iterator<Item = (ObjectId, &Record)> {
        let realm = self.parts.keeper.registry.as_ref().and_then(|it| it.realms.get(&world));
        let corners = [area.min, area.max].map(|corner| [corner.x, corner.y]);
        realm
            .into_iter()
            .flat_map(move |it| it.objects_in(corners).map(|id| (id, &it.records[&id])))
    }
}
