//! An operator's view of an object's past, and the undoing of one player's changes.

use neighbourcast_shared::{
    geometry::Vec3,
    id::{PlayerId, WorldId},
    motion::Course,
    object::ObjectId,
    table::Set,
};

use super::{
    entry::{Entry, Life},
    history::{Deed, Event, Happening},
    term::Registry,
    world::World,
};

impl Registry {
    /// What has happened to an object, oldest first; none if nothing is known of it.
    ///
    /// A key makes the same id in every world. Without a `world`, all of them count.
    pub fn history_of(&self, world: Option<WorldId>, id: ObjectId) -> Option<Vec<Happening>> {
        let present = self.worlds.iter().filter(|(_, it)| it.entries.contains_key(&id));
        let mut worlds: Set<_> =
            present.map(|(&id, _)| id).chain(self.shared.history.worlds_of(id)).collect();
        worlds.retain(|&it| world.is_none_or(|world| world == it));
        let mut lines = Vec::new();
        for &world in &worlds {
            let events = || self.shared.history.of_object(world, id);
            let entry = self.worlds.get(&world).and_then(|it| it.entries.get(&id));
            let versions = events().map(|it| &it.before).chain(entry);
            let made: Set<_> =
                versions.filter_map(|it| Some((it.made_ms, it.traits.creator?))).collect();
            lines.extend(made.into_iter().map(|(at_ms, player)| Happening {
                at_ms,
                player,
                deed: Deed::Made,
            }));
            lines.extend(events().filter(|it| it.deed != Deed::Made).map(|it| Happening {
                at_ms: it.last_ms,
                player: it.player,
                deed: it.deed,
            }));
        }
        lines.sort_by_key(|line| line.at_ms);
        (!worlds.is_empty()).then_some(lines)
    }

    /// Undoes what a player has done since then, and gives how many objects that changed.
    ///
    /// What it made is removed. What it changed or removed is put back, unless another player has
    /// changed that since.
    pub fn revert(&mut self, player: PlayerId, since_ms: u64) -> usize {
        let shared = &mut self.shared;
        let is_new = |it: &Entry| it.traits.creator == Some(player) && it.made_ms >= since_ms;
        let mut restored = Set::default();
        for world in self.worlds.values_mut() {
            let junk = world.entries.iter().filter(|(_, it)| is_new(it) && !it.is_removed());
            for id in Vec::from_iter(junk.map(|(&id, _)| id)) {
                world.remove(&mut shared.journal, id, Life::Despawned);
                restored.insert((world.id, id));
            }
        }
        shared.history.forget(&mut shared.journal, is_new);
        let is_struck = |it: &Event| it.player == player && it.last_ms >= since_ms;
        let recent = shared.history.of_player(player).filter(|it| is_struck(it));
        for (world, id) in recent.map(|it| (it.world, it.object)).collect::<Set<_>>() {
            let world = self.worlds.entry(world).or_insert_with(|| World::empty(world));
            for event in shared.history.strike(&mut shared.journal, (world.id, id), is_struck) {
                let is_another =
                    |it: &&Entry| !it.is_removed() && it.made_ms != event.before.made_ms;
                if let Some(successor) = world.entries.get(&id).filter(is_another) {
                    // Its key has been spawned again. It comes back if that is reverted too.
                    if let Some(player) = successor.traits.creator {
                        let last_ms = successor.made_ms;
                        shared.history.replace(
                            &mut shared.journal,
                            Event { player, deed: Deed::Made, last_ms, ..event },
                        );
                    }
                    continue;
                }
                let mut before = event.before;
                before.state.course = Course::new(before.state.course.position, Vec3::ZERO);
                before.state.locked = false;
                world.overwrite(&mut shared.journal, id, before);
                world.offer(&mut shared.journal, id);
                restored.insert((world.id, id));
            }
        }
        self.proceed_all();
        restored.len()
    }
}
