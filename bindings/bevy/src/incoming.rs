//! From the node to the game: events become messages, and the view becomes entities.

use std::{collections::BTreeMap, mem};

use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_math::{DQuat, DVec3};
use bevy_transform::prelude::*;
use neighbourcast_node::{Event, Interpolated, Neighbour, Position};

use crate::{
    Connection, InSight, Leave, Owned, Peer, Share, SharedObject,
    components::Shared,
    messages::{self, JoinFailed},
};

/// So that a flood cannot hold up a frame for ever.
const MAX_EVENTS_A_FRAME: usize = 4096;

pub(crate) fn write_messages(world: &mut World) {
    let Some(connection) = world.get_resource::<Connection>() else { return };
    if let (false, Err(error)) = (connection.is_joined, connection.node.has_joined()) {
        world.write_message(JoinFailed::logged(error));
        return Leave.apply(world);
    }
    for _ in 0..MAX_EVENTS_A_FRAME {
        let Some(mut connection) = world.get_resource_mut::<Connection>() else { break };
        let Some(event) = connection.poll_event() else { break };
        match event {
            Event::Joined { .. } => connection.is_joined = true,
            Event::Removed { .. } if connection.is_joined => Leave.apply(world),
            _ => {}
        }
        messages::write(world, event);
    }
}

/// Where an entity is drawn. The game keeps its scale, and may give it a parent.
#[derive(SystemParam)]
pub(crate) struct Placer<'w, 's> {
    transforms: Query<'w, 's, (&'static mut Transform, Option<&'static ChildOf>)>,
    parents: Query<'w, 's, &'static GlobalTransform>,
}

impl Placer<'_, '_> {
    fn put(&mut self, entity: Entity, drawn: &Interpolated) {
        let Ok((mut transform, child_of)) = self.transforms.get_mut(entity) else { return };
        let mut place = transform_of(drawn);
        if let Some(parent) = child_of.and_then(|it| self.parents.get(it.parent()).ok()) {
            place = GlobalTransform::from(place).reparented_to(parent);
        }
        transform.set_if_neq(place.with_scale(transform.scale));
    }
}

fn transform_of(drawn: &Interpolated) -> Transform {
    let Position { x, y, z } = drawn.position;
    let rotation = DQuat::from_array(drawn.facing).as_quat().normalize();
    Transform::from_translation(DVec3::new(x, y, z).as_vec3()).with_rotation(rotation)
}

pub(crate) fn follow_peers(
    connection: Option<Res<Connection>>,
    mut in_sight: ResMut<InSight>,
    mut view: Local<Vec<Neighbour>>,
    mut peers: Query<&mut Peer>,
    mut placer: Placer,
    mut commands: Commands,
) {
    match connection {
        Some(connection) => connection.view_into(&mut view),
        None => view.clear(),
    }
    let mut gone = mem::take(&mut in_sight.peers);
    for now in view.iter() {
        let known = gone.remove(&now.id).and_then(|it| Some((it, peers.get_mut(it).ok()?)));
        let entity = match known {
            Some((entity, mut peer)) => {
                peer.set_if_neq(Peer(now.clone()));
                placer.put(entity, &now.interpolated);
                entity
            }
            None => commands.spawn((Peer(now.clone()), transform_of(&now.interpolated))).id(),
        };
        in_sight.peers.insert(now.id, entity);
    }
    gone.into_values().for_each(|entity| despawn(&mut commands, entity));
}

pub(crate) fn follow_objects(
    connection: Option<Res<Connection>>,
    mut in_sight: ResMut<InSight>,
    mut objects: Query<(&mut SharedObject, Has<Owned>)>,
    shares: Query<(Entity, &Share, &Shared)>,
    mut placer: Placer,
    mut commands: Commands,
) {
    let placed = BTreeMap::from_iter(shares.iter().filter_map(|(it, _, id)| Some((id.0?, it))));
    let is_keyed = |entity| shares.get(entity).is_ok_and(|(_, share, _)| share.key.is_some());
    let mut gone = mem::take(&mut in_sight.objects);
    in_sight.owned.clear();
    for now in connection.iter().flat_map(|it| it.objects()) {
        let (id, is_mine, drawn) = (now.id, now.is_mine, now.interpolated);
        let known = gone.remove(&id).filter(|&it| objects.contains(it));
        let entity = known.filter(|&it| shares.contains(it)).or(placed.get(&id).copied()).or(known);
        let entity = entity.unwrap_or_else(|| commands.spawn(transform_of(&drawn)).id());
        // The game has shared a key whose object was in sight already.
        known.filter(|&it| it != entity).inspect(|&stand_in| despawn(&mut commands, stand_in));
        let (is_new, was_mine) = match objects.get_mut(entity) {
            Ok((mut object, was_mine)) => {
                object.set_if_neq(SharedObject(now));
                (false, was_mine)
            }
            Err(_) => {
                commands.entity(entity).try_insert(SharedObject(now));
                (true, false)
            }
        };
        // A new owner carries on from the object's present place, unless the game has just made it.
        if !(is_mine && (was_mine || is_new && !is_keyed(entity))) {
            placer.put(entity, &drawn);
        }
        match (was_mine, is_mine) {
            (false, true) => _ = commands.entity(entity).try_insert(Owned),
            (true, false) => _ = commands.entity(entity).try_remove::<Owned>(),
            _ => {}
        }
        in_sight.objects.insert(id, entity);
        in_sight.owned.extend(is_mine.then_some((id, entity)));
    }
    for entity in gone.into_values() {
        if is_keyed(entity) {
            commands.entity(entity).try_remove::<(SharedObject, Owned)>();
        } else {
            despawn(&mut commands, entity);
        }
    }
}

/// The game may have despawned it first.
fn despawn(commands: &mut Commands, entity: Entity) {
    commands.entity(entity).try_despawn();
}
