//! The Euclidean minimum spanning tree.

use neighbourcast_shared::geometry::Point;
use petgraph::{algo::min_spanning_tree, data::Element, graph::UnGraph};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

#[derive(Clone, Copy)]
struct Site {
    at: Point2<f64>,
    index: u32,
}

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.at
    }
}

/// The edges, as pairs of indexes, of a shortest tree through all the valid points.
///
/// Points on one spot form a chain, so that none of them has more than a few edges.
pub fn minimum_spanning_tree(points: &[Point]) -> Vec<(u32, u32)> {
    let mut sites = sites(points);
    sites.sort_unstable_by(|a, b| {
        a.at.x.total_cmp(&b.at.x).then(a.at.y.total_cmp(&b.at.y)).then(a.index.cmp(&b.index))
    });
    let twins = sites.windows(2).filter(|pair| pair[0].at == pair[1].at);
    let mut tree: Vec<_> = twins.map(|pair| (pair[0].index, pair[1].index)).collect();
    sites.dedup_by_key(|site| site.at);
    let mut graph = UnGraph::<(), f64>::with_capacity(points.len(), 2 * points.len());
    graph.extend_with_edges(candidate_edges(sites));
    tree.extend(min_spanning_tree(&graph).filter_map(|element| match element {
        Element::Edge { source, target, .. } => Some((source as u32, target as u32)),
        Element::Node { .. } => None,
    }));
    tree
}

/// Scales by a power of two, which is exact, into the range of magnitudes that spade takes.
fn sites(points: &[Point]) -> Vec<Site> {
    let valid = || (0..).zip(points).filter(|(_, point)| point.is_valid());
    let largest = valid().map(|(_, point)| point.x.abs().max(point.y.abs())).fold(0.0, f64::max);
    let exponent = (largest.to_bits() >> 52) as i32 - 1023;
    let scale = 2_f64.powi((100 - exponent).min(1000));
    let site = |(index, point): (u32, &Point)| {
        let at = mitigate_underflow(Point2::new(point.x * scale, point.y * scale));
        // Adding zero turns −0 into 0, so that equal points sort together.
        Site { at: Point2::new(at.x + 0.0, at.y + 0.0), index }
    };
    valid().map(site).collect()
}

/// Edges that contain a minimum tree of the sorted, distinct sites, with their squared lengths.
fn candidate_edges(sites: Vec<Site>) -> Vec<(u32, u32, f64)> {
    let edge = |a: &Site, b: &Site| (a.index, b.index, a.at.distance_2(b.at));
    let mesh = DelaunayTriangulation::<Site>::bulk_load(sites)
        .expect("every coordinate was brought into spade's range");
    let mut edges: Vec<_> = mesh
        .undirected_edges()
        .map(|line| Some(edge(line.vertices()[0].data(), line.vertices()[1].data())))
        .collect();
    // No minimum tree needs the longest side of a triangle, and the heap is the slow part.
    for face in mesh.inner_faces() {
        let sides = face.adjacent_edges().map(|side| side.as_undirected());
        let sides = sides.map(|side| (side.length_2().to_bits(), side.fix().index()));
        edges[sides[0].max(sides[1]).max(sides[2]).1] = None;
    }
    edges.into_iter().flatten().collect()
}
