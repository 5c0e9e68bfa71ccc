//! The zone map: the leaves of a quadtree over the world, and who owns each.

use neighbourcast_shared::{
    geometry::{Point, Rect},
    id::PeerId,
    table::Set,
};
use serde::{Deserialize, Serialize};

/// Zones this deep do not split, however many peers stand on one spot.
pub const MAX_DEPTH: u8 = 16;
/// The most zones in a map.
pub const MAX_ZONES: usize = 8192;
const FORMAT: u32 = 1;

/// A square of the quadtree. It covers a run of Z-order codes, each naming a square of the greatest depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Square {
    pub first: u32,
    pub depth: u8,
}

impl Square {
    pub const ROOT: Self = Self { first: 0, depth: 0 };

    fn codes(self) -> u64 {
        1 << (2 * (MAX_DEPTH - self.depth))
    }

    pub fn holds(self, code: u32) -> bool {
        code >= self.first && u64::from(code - self.first) < self.codes()
    }

    /// The quarters, in the order of [`Rect::quadrant`].
    pub fn children(self) -> [Self; 4] {
        let quarter = (self.codes() / 4) as u32;
        [0, 1, 2, 3]
            .map(|index| Self { first: self.first + index * quarter, depth: self.depth + 1 })
    }

    pub fn rect(self, world: Rect) -> Rect {
        (1..=self.depth).fold(world, |rect, depth| {
            rect.quadrant((self.first >> (2 * (MAX_DEPTH - depth))) as usize & 3)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub square: Square,
    pub owner: Option<PeerId>,
}

/// One zone of a [`ZoneMap`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zone {
    /// Its area.
    pub rect: Rect,
    /// How many splits made it.
    pub depth: u8,
    /// The shard that serves it; none for an empty zone.
    pub owner: Option<PeerId>,
}

/// Which shard serves which part of the world. The zones always tile the world exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct ZoneMap {
    epoch: u64,
    world: Rect,
    /// In Z order.
    leaves: Vec<Leaf>,
}

impl ZoneMap {
    /// The map that every cluster starts from: epoch 0, and one zone without an owner.
    pub fn new(world: Rect) -> Self {
        Self { epoch: 0, world, leaves: vec![Leaf { square: Square::ROOT, owner: None }] }
    }

    /// Grows by one with each change.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The area that the zones divide.
    pub fn world(&self) -> Rect {
        self.world
    }

    /// Every zone.
    pub fn zones(&self) -> impl ExactSizeIterator<Item = Zone> {
        self.leaves.iter().map(|leaf| self.zone(leaf))
    }

    /// The zone that holds `point`, or the nearest if it is outside the world.
    pub fn zone_at(&self, point: Point) -> Zone {
        self.zone(self.leaf_at(self.code_of(point)))
    }

    /// The shards that own a zone.
    pub fn owners(&self) -> Vec<PeerId> {
        self.leaves.iter().filter_map(|leaf| leaf.owner).collect::<Set<_>>().into_iter().collect()
    }

    fn zone(&self, leaf: &Leaf) -> Zone {
        Zone { rect: leaf.square.rect(self.world), depth: leaf.square.depth, owner: leaf.owner }
    }

    /// The next epoch's map, unless it would be the same as this.
    pub(super) fn changed_to(&self, world: Rect, leaves: Vec<Leaf>) -> Option<Self> {
        let epoch = self.epoch.checked_add(1)?;
        (world != self.world || leaves != self.leaves).then_some(Self { epoch, world, leaves })
    }

    pub(super) fn code_of(&self, point: Point) -> u32 {
        let descend = |(code, rect): (u32, Rect), _| {
            let index = rect.quadrant_of(point);
            (code << 2 | index as u32, rect.quadrant(index))
        };
        (0..MAX_DEPTH).fold((0, self.world), descend).0
    }

    pub(super) fn leaf_at(&self, code: u32) -> &Leaf {
        &self.leaves[self.leaves.partition_point(|leaf| leaf.square.first <= code) - 1]
    }

    /// Whether `owner` has a zone within `margin` of `point`.
    pub(super) fn owns_near(&self, owner: PeerId, point: Point, margin: f64) -> bool {
        let point = self.world.nearest(point);
        let mut open = vec![(Square::ROOT, self.world)];
        while let Some((square, rect)) = open.pop() {
            if rect.distance_to(point) > margin {
                continue;
            }
            let leaf = self.leaf_at(square.first);
            if leaf.square != square {
                open.extend(square.children().into_iter().zip((0..4).map(|i| rect.quadrant(i))));
            } else if leaf.owner == Some(owner) {
                return true;
            }
        }
        false
    }
}

/// Why a stored map could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MapError {
    /// Another version wrote it.
    #[error("the zone map has format {0}, and this version reads format {FORMAT}")]
    Format(u32),
    /// The named part makes no sense.
    #[error("the zone map is damaged: {0}")]
    Damaged(&'static str),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    epoch: u64,
    world: Rect,
    owners: Vec<String>,
    /// The depth of each zone in Z order, and its owner's index.
    zones: Vec<(u8, Option<usize>)>,
}

impl From<ZoneMap> for Stored {
    fn from(ZoneMap { epoch, world, leaves }: ZoneMap) -> Self {
        let mut owners = Set::default();
        let stored =
            |leaf: Leaf| (leaf.square.depth, leaf.owner.map(|id| owners.insert_full(id).0));
        let zones = leaves.into_iter().map(stored).collect();
        let owners = owners.iter().map(PeerId::to_string).collect();
        Self { format: FORMAT, epoch, world, owners, zones }
    }
}

impl TryFrom<Stored> for ZoneMap {
    type Error = MapError;

    fn try_from(Stored { format, epoch, world, owners, zones }: Stored) -> Result<Self, MapError> {
        let require = |holds: bool, what| if holds { Ok(()) } else { Err(MapError::Damaged(what)) };
        if format != FORMAT {
            return Err(MapError::Format(format));
        }
        let is_area = world.min.is_valid() && world.max.is_valid() && world.contains(world.min);
        require(is_area, "its world is not an area")?;
        require(zones.len() <= MAX_ZONES, "it has too many zones")?;
        let (mut leaves, mut next) = (Vec::new(), 0_u64);
        for (depth, owner) in zones {
            require(depth <= MAX_DEPTH, "a zone is too deep")?;
            let square = Square { first: next as u32, depth };
            require(next.is_multiple_of(square.codes()), "its zones do not tile the world")?;
            next += square.codes();
            let id = |index: usize| owners.get(index).and_then(|text| text.parse().ok());
            let owner = owner.map(|index| id(index).ok_or(MapError::Damaged("an owner is no id")));
            leaves.push(Leaf { square, owner: owner.transpose()? });
        }
        require(next == Square::ROOT.codes(), "its zones do not tile the world")?;
        Ok(Self { epoch, world, leaves })
    }
}
