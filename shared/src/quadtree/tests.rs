use std::collections::BTreeMap;

use proptest::{collection::vec, prelude::*};

use super::*;
use crate::geometry::{
    Disc,
    tests::{point, rect, seeded},
};

const WORLD: Rect = Rect { min: Point::new(-64.0, -32.0), max: Point::new(64.0, 32.0) };

fn leaf_sizes(tree: &Quadtree) -> Vec<usize> {
    let mut sizes = Vec::new();
    tree.for_each_leaf(|_, entries| sizes.push(entries.len()));
    sizes
}

/// Checks the subtree's shape, and returns how many points it holds.
fn check_shape(tree: &Quadtree, index: usize) -> usize {
    let node = &tree.nodes[index];
    let count = if node.is_leaf() {
        assert!(node.entries.len() <= tree.capacity || node.depth == tree.max_depth);
        assert!(node.entries.iter().all(|entry| node.area.contains(WORLD.nearest(entry.1))));
        node.entries.len()
    } else {
        assert!(node.entries.is_empty() && node.count > tree.capacity / 2);
        (0..4).map(|quadrant| check_shape(tree, node.children + quadrant)).sum()
    };
    assert_eq!(node.count, count);
    count
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_history_answers_as_a_plain_list_does(
        history in vec((0..60_usize, proptest::option::weighted(0.7, point())), 0..300),
        cleared_at in 0..600_usize,
        (capacity, max_depth) in (0..9_usize, 0..12_u8),
        (centre, zone, radius) in (point(), rect(), (0..60).prop_map(f64::from)),
    ) {
        let mut tree = Quadtree::new(WORLD, capacity, max_depth);
        let mut list = BTreeMap::new();
        for (step, (item, to)) in history.into_iter().enumerate() {
            if step == cleared_at {
                tree.clear();
                list.clear();
            }
            if let Some(point) = to {
                tree.set(item, point);
                list.insert(item, point);
            } else {
                prop_assert_eq!(tree.remove(item), list.remove(&item));
            }
            prop_assert_eq!(check_shape(&tree, ROOT), list.len());
        }
        prop_assert!((0..70).all(|item| tree.get(item) == list.get(&item).copied()));
        let matching = |test: &dyn Fn(Point) -> bool| -> Vec<usize> {
            list.iter().filter(|(_, point)| test(**point)).map(|(item, _)| *item).collect()
        };

        let (disc, mut found) = (Disc { centre, radius }, Vec::new());
        tree.for_each_within(disc, |item, _| found.push(item));
        prop_assert_eq!(sorted(found), matching(&|point| disc.contains(point)));

        let mut found = Vec::new();
        tree.for_each_near_rect(zone, radius, |item, _| found.push(item));
        prop_assert_eq!(sorted(found), matching(&|point| zone.distance_to(point) <= radius));

        let (mut found, mut expected) = (Vec::new(), Vec::new());
        tree.for_each_pair(radius, |a, b| found.push((a.min(b), a.max(b))));
        for (&a, &centre) in &list {
            let near = matching(&|point| Disc { centre, radius }.contains(point));
            expected.extend(near.into_iter().filter(|&b| a < b).map(|b| (a, b)));
        }
        prop_assert_eq!(sorted(found), expected);
    }
}

#[test]
fn a_crowd_on_one_spot_stops_at_the_depth_limit_and_collapses_when_it_leaves() {
    let mut tree = Quadtree::new(WORLD, 4, 6);
    (0..1000).for_each(|item| tree.set(item, Point::new(3.0, 3.0)));
    assert_eq!(leaf_sizes(&tree).len(), 1 + 3 * 6);
    assert_eq!(leaf_sizes(&tree).into_iter().max(), Some(1000));
    (2..1000).for_each(|item| assert!(tree.remove(item).is_some()));
    assert_eq!(leaf_sizes(&tree), [2]);
}

#[test]
fn one_point_coming_and_going_does_not_undo_a_split() {
    let mut tree = Quadtree::new(WORLD, 4, 6);
    (0..5).for_each(|item| tree.set(item, WORLD.quadrant(item % 4).centre()));
    assert_eq!(leaf_sizes(&tree), [2, 1, 1, 1]);
    tree.remove(4);
    assert_eq!(leaf_sizes(&tree), [1, 1, 1, 1]);
}

#[test]
fn a_travelling_crowd_reuses_its_nodes() {
    let mut tree = Quadtree::new(WORLD, 4, 6);
    for step in 0..500 {
        let spot = Point::new(f64::from(step % 128) - 64.0, f64::from(step % 61) - 30.0);
        (0..8).for_each(|item| tree.set(item, spot));
    }
    assert!(tree.nodes.len() <= 1 + 2 * 4 * 6, "{} nodes", tree.nodes.len());
}
