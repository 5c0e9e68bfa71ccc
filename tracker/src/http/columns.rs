//! The zones as they are seen from above. In an octree several stand over one place.

use neighbourcast_shared::{
    geometry::{Point, Rect},
    id::PeerId,
    quadtree::{NodeId, Tree},
    table::Set,
};

use crate::core::ZoneMap;

/// The pieces of ground that no zone's edge crosses. In a flat world they are the zones.
///
/// Each node holds the owners of the zones whose outline it is.
pub struct Columns(Tree<Vec<PeerId>>);

/// A key for a column, which outlasts the zone map's epoch.
pub type Corner = [u64; 2];

pub fn corner(column: Rect) -> Corner {
    [column.min.x, column.min.y].map(f64::to_bits)
}

impl Columns {
    pub fn of(map: &ZoneMap) -> Self {
        let mut tree = Tree::<Vec<PeerId>>::new(map.world().into());
        for zone in map.zones() {
            let mut node = NodeId::ROOT;
            for _ in 0..zone.depth {
                if tree[node].is_leaf() {
                    tree.split(node);
                }
                let holds = |&it: &NodeId| tree[it].bounds.ground().contains(zone.rect.centre());
                node = tree.children(node).find(holds).unwrap_or(node);
            }
            tree[node].value.extend(zone.owner);
        }
        Self(tree)
    }

    /// The column that holds a place, or the nearest.
    pub fn at(&self, place: Point) -> Corner {
        corner(self.0.leaf_at(self.0.world().code_of(place.into())).bounds.ground())
    }

    /// Each column, with the shards that own a zone in it.
    pub fn all(&self) -> Vec<(Rect, Set<PeerId>)> {
        let mut columns = Vec::new();
        let mut open = vec![(NodeId::ROOT, Set::default())];
        while let Some((node, mut owners)) = open.pop() {
            owners.extend(self.0[node].value.iter().copied());
            open.extend(self.0.children(node).rev().map(|child| (child, owners.clone())));
            if self.0[node].is_leaf() {
                columns.push((self.0[node].bounds.ground(), owners));
            }
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::http::reading::samples::id;

    #[test]
    fn a_column_is_as_narrow_as_its_least_zone_and_has_the_owners_of_all() {
        // Of the eight octants, the fifth stands over the first, and is split again.
        let mut zones = vec![json!([1, 0]); 4];
        zones.extend(vec![json!([2, 1]); 8]);
        zones.extend(vec![json!([1, null]); 3]);
        let map = json!({
            "format": 2, "epoch": 1, "world": Rect::square(8.0), "heights": [0, 8],
            "owners": [id(0).to_string(), id(1).to_string()], "zones": zones,
        });
        let columns = Columns::of(&serde_json::from_value(map).unwrap());
        let all = columns.all();
        let found = Vec::from_iter(all.iter().map(|(rect, owners)| (rect.size().x, owners.len())));
        assert_eq!(found, [&[(2.0, 2); 4][..], &[(4.0, 1); 3]].concat());
        assert_eq!(columns.at(Point::new(3.0, 1.0)), corner(all[1].0));
    }
}
