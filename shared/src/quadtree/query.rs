//! Reading a quadtree. The order of results depends only on the order of earlier operations.

use super::{Entry, Node, Quadtree, ROOT};
use crate::geometry::{Disc, Point, Rect};

impl Quadtree {
    /// Visits each leaf, empty ones too, with its part of the world and its points.
    pub fn for_each_leaf(&self, mut visit: impl FnMut(Rect, &[Entry])) {
        self.walk(&self.nodes[ROOT], &|_| true, &mut |leaf| visit(leaf.area, &leaf.entries));
    }

    /// Visits each point in `disc`.
    pub fn for_each_within(&self, disc: Disc, visit: impl FnMut(usize, Point)) {
        let meets = |reach: Rect| disc.contains(reach.nearest(disc.centre));
        self.search(meets, |point| disc.contains(point), visit);
    }

    /// Visits each point within `margin` of `rect`: those that can be seen from a zone.
    pub fn for_each_near_rect(&self, rect: Rect, margin: f64, visit: impl FnMut(usize, Point)) {
        let meets = |reach| rect.distance_to_rect(reach) <= margin;
        self.search(meets, |point| rect.distance_to(point) <= margin, visit);
    }

    /// Visits once each pair of points that are at most `distance` apart.
    pub fn for_each_pair(&self, distance: f64, visit: impl FnMut(usize, usize)) {
        Pairs { tree: self, limit: distance * distance, visit }.within(&self.nodes[ROOT]);
    }

    fn children(&self, node: &Node) -> &[Node] {
        &self.nodes[node.children..node.children + 4]
    }

    fn walk(&self, node: &Node, enter: &impl Fn(&Node) -> bool, visit: &mut impl FnMut(&Node)) {
        if node.is_leaf() {
            return visit(node);
        }
        for child in self.children(node).iter().filter(|child| enter(child)) {
            self.walk(child, enter, visit);
        }
    }

    fn search(
        &self,
        meets: impl Fn(Rect) -> bool,
        contains: impl Fn(Point) -> bool,
        mut visit: impl FnMut(usize, Point),
    ) {
        self.walk(&self.nodes[ROOT], &|node| node.count > 0 && meets(node.reach), &mut |leaf| {
            for &(item, point) in leaf.entries.iter().filter(|entry| contains(entry.1)) {
                visit(item, point);
            }
        });
    }
}

/// Walks the tree against itself, which spares each point its own descent from the root.
struct Pairs<'a, F> {
    tree: &'a Quadtree,
    /// The square of the greatest distance.
    limit: f64,
    visit: F,
}

impl<F: FnMut(usize, usize)> Pairs<'_, F> {
    fn within(&mut self, node: &Node) {
        if node.is_leaf() {
            for (index, &entry) in node.entries.iter().enumerate() {
                self.against(entry, &node.entries[..index]);
            }
            return;
        }
        let children = self.tree.children(node);
        for (index, child) in children.iter().enumerate() {
            self.within(child);
            children[..index].iter().for_each(|sibling| self.between(child, sibling));
        }
    }

    fn between(&mut self, a: &Node, b: &Node) {
        let gap = a.reach.distance_to_rect(b.reach);
        if a.count == 0 || b.count == 0 || gap > self.limit.sqrt() {
            return;
        }
        if a.is_leaf() && b.is_leaf() {
            for &entry in &a.entries {
                if b.reach.nearest(entry.1).distance_squared(entry.1) <= self.limit {
                    self.against(entry, &b.entries);
                }
            }
            return;
        }
        let open_a = b.is_leaf() || !a.is_leaf() && a.depth <= b.depth;
        let (opened, whole) = if open_a { (a, b) } else { (b, a) };
        self.tree.children(opened).iter().for_each(|child| self.between(child, whole));
    }

    fn against(&mut self, (item, point): Entry, others: &[Entry]) {
        for &(other, at) in others {
            if point.distance_squared(at) <= self.limit {
                (self.visit)(item, other);
            }
        }
    }
}
