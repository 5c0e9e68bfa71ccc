//! A quadtree of moving points, kept up to date one move at a time.

mod query;
#[cfg(test)]
mod tests;

use crate::geometry::{Point, Rect};

const ROOT: usize = 0;
const FAR: f64 = f64::INFINITY;
const PLANE: Rect = Rect { min: Point::new(-FAR, -FAR), max: Point::new(FAR, FAR) };

/// Points, each under a small index that the caller picks, such as a slot in its own table.
///
/// A leaf over its capacity splits in four, unless it is at the depth limit, which is what stops
/// many points on one spot. A subtree collapses at half the capacity, so that one point going to
/// and fro does not rebuild it each time. Points outside the world belong to the nearest leaf.
/// Coordinates must not be NaN.
#[derive(Clone, Debug)]
pub struct Quadtree {
    nodes: Vec<Node>,
    /// The first nodes of groups of four that collapsed, for reuse.
    spare: Vec<usize>,
    places: Vec<Option<Place>>,
    capacity: usize,
    max_depth: u8,
}

/// An item and where it is.
pub type Entry = (usize, Point);

#[derive(Clone, Copy, Debug)]
struct Place {
    leaf: u32,
    slot: u32,
}

#[derive(Clone, Debug)]
struct Node {
    area: Rect,
    /// `area`, stretched to infinity wherever it touches the edge of the world.
    reach: Rect,
    parent: usize,
    /// The first of four consecutive nodes, or [`ROOT`] in a leaf.
    children: usize,
    depth: u8,
    /// The points in the whole subtree.
    count: usize,
    entries: Vec<Entry>,
}

impl Node {
    fn leaf(area: Rect, reach: Rect, parent: usize, depth: u8, entries: Vec<Entry>) -> Self {
        Self { area, reach, parent, children: ROOT, depth, count: 0, entries }
    }

    fn is_leaf(&self) -> bool {
        self.children == ROOT
    }

    /// Upper edges belong to the next node, as in [`Rect::quadrant_of`].
    fn holds(&self, point: Point) -> bool {
        let Rect { min, max } = self.reach;
        (min.x..max.x).contains(&point.x) && (min.y..max.y).contains(&point.y)
    }
}

impl Quadtree {
    /// An empty tree whose leaves hold `capacity` points, at most `max_depth` splits below `world`.
    pub fn new(world: Rect, capacity: usize, max_depth: u8) -> Self {
        let nodes = vec![Node::leaf(world, PLANE, ROOT, 0, Vec::new())];
        Self { nodes, spare: Vec::new(), places: Vec::new(), capacity, max_depth }
    }

    /// How many points it holds.
    pub fn len(&self) -> usize {
        self.nodes[ROOT].count
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where `item` is.
    pub fn get(&self, item: usize) -> Option<Point> {
        let (leaf, slot) = self.place_of(item)?;
        Some(self.nodes[leaf].entries[slot].1)
    }

    /// Inserts `item`, or moves it. Memory grows with the largest index used.
    pub fn set(&mut self, item: usize, point: Point) {
        let Some((leaf, slot)) = self.place_of(item) else {
            if item >= self.places.len() {
                self.places.resize(item + 1, None);
            }
            return self.add_below(ROOT, (item, point));
        };
        if self.nodes[leaf].holds(point) {
            self.nodes[leaf].entries[slot].1 = point;
            return;
        }
        self.take(leaf, slot);
        let ancestor = self.uncount(leaf, |node| node.holds(point));
        self.add_below(ancestor, (item, point));
        self.collapse_above(leaf);
    }

    /// Takes `item` out, and says where it was.
    pub fn remove(&mut self, item: usize) -> Option<Point> {
        let (leaf, slot) = self.place_of(item)?;
        let point = self.take(leaf, slot);
        self.uncount(leaf, |_| false);
        self.collapse_above(leaf);
        Some(point)
    }

    /// Empties the tree, and keeps its memory.
    pub fn clear(&mut self) {
        self.places.clear();
        self.spare.clear();
        self.spare.extend((1..self.nodes.len()).step_by(4).rev());
        self.nodes.iter_mut().for_each(|node| node.entries.clear());
        (self.nodes[ROOT].children, self.nodes[ROOT].count) = (ROOT, 0);
    }

    fn place_of(&self, item: usize) -> Option<(usize, usize)> {
        let Place { leaf, slot } = (*self.places.get(item)?)?;
        Some((leaf as usize, slot as usize))
    }

    fn put(&mut self, leaf: usize, entry: Entry) {
        let entries = &mut self.nodes[leaf].entries;
        self.places[entry.0] = Some(Place { leaf: leaf as u32, slot: entries.len() as u32 });
        entries.push(entry);
    }

    fn take(&mut self, leaf: usize, slot: usize) -> Point {
        let entries = &mut self.nodes[leaf].entries;
        let (item, point) = entries.swap_remove(slot);
        let place = self.places[item].take();
        if let Some(&(moved, _)) = entries.get(slot) {
            self.places[moved] = place;
        }
        point
    }

    /// Counts one point fewer from `node` up to the root or the first where `stop` holds.
    fn uncount(&mut self, mut node: usize, stop: impl Fn(&Node) -> bool) -> usize {
        loop {
            self.nodes[node].count -= 1;
            if node == ROOT || stop(&self.nodes[node]) {
                return node;
            }
            node = self.nodes[node].parent;
        }
    }

    fn add_below(&mut self, mut index: usize, entry: Entry) {
        loop {
            let node = &mut self.nodes[index];
            node.count += 1;
            if node.is_leaf() {
                break;
            }
            index = node.children + node.area.quadrant_of(entry.1);
        }
        self.put(index, entry);
        if self.nodes[index].count > self.capacity && self.nodes[index].depth < self.max_depth {
            self.split(index);
        }
    }

    fn split(&mut self, index: usize) {
        let Node { area, reach, depth, .. } = self.nodes[index];
        let first = self.spare.pop().unwrap_or(self.nodes.len());
        for quadrant in 0..4 {
            let (part, reach) = (area.quadrant(quadrant), reach.cut_at(area.centre(), quadrant));
            let child = |entries| Node::leaf(part, reach, index, depth + 1, entries);
            match self.nodes.get_mut(first + quadrant) {
                Some(old) => *old = child(std::mem::take(&mut old.entries)),
                None => self.nodes.push(child(Vec::new())),
            }
        }
        self.nodes[index].children = first;
        while let Some(entry) = self.nodes[index].entries.pop() {
            self.add_below(first + area.quadrant_of(entry.1), entry);
        }
    }

    /// An inner node holds more than half the capacity, so one that falls to half has only leaves.
    fn collapse_above(&mut self, mut index: usize) {
        while index != ROOT {
            index = self.nodes[index].parent;
            if self.nodes[index].count > self.capacity / 2 {
                return;
            }
            let first = std::mem::replace(&mut self.nodes[index].children, ROOT);
            for child in first..first + 4 {
                while let Some(entry) = self.nodes[child].entries.pop() {
                    self.put(index, entry);
                }
            }
            self.spare.push(first);
        }
    }
}
