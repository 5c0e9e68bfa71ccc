//! From the game to the node: where the player and the owned objects are.

use bevy_ecs::prelude::*;
use bevy_transform::helper::TransformHelper;
use neighbourcast_node::{ObjectError, Position, Spawn, Update};

use crate::{
    Connection, InSight, LocalPlayer, Owned, Share, SharedObject, components::Shared,
    messages::SyncFailed,
};

/// The position and the facing in the world, with this frame's changes to any parents.
pub(crate) fn place_of(
    transforms: &TransformHelper,
    entity: Entity,
) -> Option<(Position, [f64; 4])> {
    let place = transforms.compute_global_transform(entity).ok()?;
    // An entity that is scaled to nothing has no rotation to be read.
    let has_volume = place.affine().matrix3.determinant().is_normal();
    let rotation = if has_volume { place.rotation() } else { Default::default() };
    Some((place.translation().as_dvec3().to_array().into(), rotation.as_dquat().to_array()))
}

pub(crate) fn despawn_objects(
    connection: Option<Res<Connection>>,
    in_sight: Res<InSight>,
    entities: Query<()>,
) {
    // What was owned on an earlier connection is not ours to remove.
    let Some(connection) = connection.filter(|it| it.is_joined()) else { return };
    for &(object, _) in in_sight.owned.iter().filter(|(_, entity)| !entities.contains(*entity)) {
        // If it has just passed to another, it comes back as theirs.
        _ = connection.despawn(object);
    }
}

pub(crate) fn share(
    connection: Res<Connection>,
    shares: Query<(Entity, &Share), Without<Shared>>,
    shared: Query<Entity, With<Shared>>,
    mut in_sight: ResMut<InSight>,
    transforms: TransformHelper,
    mut failures: MessageWriter<SyncFailed>,
    mut commands: Commands,
) {
    if !connection.is_joined() {
        // Keys are spawned afresh in each world.
        shared.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<Shared>());
        return;
    }
    for (entity, share) in &shares {
        let Some((position, facing)) = place_of(&transforms, entity) else { continue };
        let spawn = Spawn::at(position).facing(facing).data(&share.data).locked(share.locked);
        let spawn = share.key.iter().fold(spawn, Spawn::key).persistent(share.persistent);
        let spawn = share.respawn.into_iter().fold(spawn, Spawn::respawn).tied(share.tied);
        let spawn = spawn.access(share.access).editors(share.editors.iter().copied());
        let object = match connection.spawn(spawn) {
            Ok(object) => Some(object),
            // The rest of a large level waits for a later frame.
            Err(ObjectError::Full) => break,
            Err(error) => {
                failures.write(SyncFailed::logged(entity, error));
                None
            }
        };
        in_sight.owned.extend(object.filter(|_| share.key.is_none()).zip(Some(entity)));
        commands.entity(entity).try_insert(Shared(object));
    }
}

pub(crate) fn send_motion(
    connection: Res<Connection>,
    player: Query<Entity, With<LocalPlayer>>,
    owned: Query<(Entity, &SharedObject), With<Owned>>,
    transforms: TransformHelper,
    mut failures: MessageWriter<SyncFailed>,
) {
    let player = player.iter().take(1).map(|entity| (entity, None));
    for (entity, object) in player.chain(owned.iter().map(|(entity, it)| (entity, Some(it.id)))) {
        let Some((position, facing)) = place_of(&transforms, entity) else { continue };
        let sent = match object {
            Some(id) => connection.update(id, Update::new().position(position).facing(facing)),
            None => connection
                .move_to(position)
                .and_then(|()| connection.set_facing(facing))
                .map_err(ObjectError::from),
        };
        // Any other error is of an object that has just changed hands.
        if let Err(error @ ObjectError::Input(_)) = sent {
            failures.write(SyncFailed::logged(entity, error));
        }
    }
}
