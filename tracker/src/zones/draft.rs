//! What a plan is made from.

use neighbourcast_shared::{
    geometry::Vec3,
    id::PeerId,
    quadtree::{Cell, NodeId},
    table::Table,
};

slotmap::new_key_type! {
    /// One shard, within one plan.
    pub struct ShardKey;
}

/// What one shard serves.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub shard: PeerId,
    pub peers: u32,
    /// The Z-order codes of its peers' positions, or of a sample.
    pub sample: &'a [u32],
}

/// A zone in the making.
pub struct Draft {
    pub leaf: NodeId,
    pub cell: Cell,
    pub centre: Vec3,
    /// How many of its peers each shard serves, for those that serve any.
    pub served: Table<ShardKey, f64>,
    pub owner: Option<ShardKey>,
}

impl Draft {
    pub fn peers(&self) -> f64 {
        self.served.values().sum()
    }

    pub fn served_by(&self, shard: ShardKey) -> f64 {
        self.served.get(&shard).copied().unwrap_or(0.0)
    }
}
