//! Static zones: an even grid, shared evenly.

use neighbourcast_shared::{id::PeerId, table::Table};

use super::{
    map::{Leaf, Square, ZoneMap},
    planner::Load,
};

/// Each shard keeps as much of what it has as its share allows.
pub fn plan(map: &ZoneMap, loads: &[Load]) -> Vec<Leaf> {
    let (shards, mut squares) = (loads.len(), vec![Square::ROOT]);
    while !squares.len().is_multiple_of(shards) && squares.len() < 4 * shards {
        squares = squares.into_iter().flat_map(Square::children).collect();
    }
    let share = |index| squares.len() / shards + usize::from(index < squares.len() % shards);
    let mut room: Table<PeerId, usize> =
        loads.iter().enumerate().map(|(index, load)| (load.shard, share(index))).collect();
    let mut claim = |shard: PeerId| {
        let room = room.get_mut(&shard)?;
        *room = room.checked_sub(1)?;
        Some(shard)
    };
    let keep = |&square: &Square| Leaf {
        square,
        owner: map.leaf_at(square.first).owner.and_then(&mut claim),
    };
    let mut leaves: Vec<Leaf> = squares.iter().map(keep).collect();
    for leaf in leaves.iter_mut().filter(|leaf| leaf.owner.is_none()) {
        leaf.owner = loads.iter().find_map(|load| claim(load.shard));
    }
    leaves
}
