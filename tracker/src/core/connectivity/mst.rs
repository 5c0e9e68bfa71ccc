//! The Euclidean minimum spanning tree.

use std::cmp::Reverse;

use neighbourcast_shared::geometry::{Point, Rect};
use petgraph::{algo::min_spanning_tree, data::Element, graph::UnGraph};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

/// Coordinates are scaled until the largest is about 2 to this power.
const MAGNITUDE: i32 = 100;
/// The index of the corners of the frame, which are no peers.
const FRAME: u32 = u32::MAX;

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
    let scale = 2_f64.powi((MAGNITUDE - exponent).min(1000));
    let site = |(index, point): (u32, &Point)| {
        let at = mitigate_underflow(Point2::new(point.x * scale, point.y * scale));
        // Adding zero turns −0 into 0, so that equal points sort together.
        Site { at: Point2::new(at.x + 0.0, at.y + 0.0), index }
    };
    valid().map(site).collect()
}

/// Edges that contain a minimum tree of the distinct sites, with their squared lengths.
fn candidate_edges(sites: Vec<Site>) -> Vec<(u32, u32, f64)> {
    let mesh = triangulate(sites);
    let edge = |[a, b]: [Site; 2]| {
        (a.index != FRAME && b.index != FRAME).then(|| (a.index, b.index, a.at.distance_2(b.at)))
    };
    let mut edges: Vec<_> =
        mesh.undirected_edges().map(|line| edge(line.vertices().map(|end| *end.data()))).collect();
    // No minimum tree needs the longest side of a triangle, and petgraph's heap is slow.
    for face in mesh.inner_faces() {
        let sides = face.adjacent_edges().map(|side| side.as_undirected());
        let sides = sides.map(|side| (side.length_2().to_bits(), side.fix().index()));
        edges[sides[0].max(sides[1]).max(sides[2]).1] = None;
    }
    edges.into_iter().flatten().collect()
}

/// Inserts ever larger random samples into a distant frame, each sample in spatial order.
///
/// spade's bulk loader is quicker on scattered points, but takes quadratic time on a queue of players.
fn triangulate(mut sites: Vec<Site>) -> DelaunayTriangulation<Site> {
    let round = |site: &Site| {
        let scrambled = u64::from(site.index).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (scrambled ^ scrambled >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).leading_zeros() / 3
    };
    sites.sort_by_cached_key(|site| Reverse(round(site)));
    sites.chunk_by_mut(|a, b| round(a) == round(b)).for_each(arrange);
    // Too far away to be in the circle on any edge of the tree, so it displaces none.
    let far = 2_f64.powi(MAGNITUDE + 4);
    let frame = [(-far, -far), (far, -far), (0.0, far)];
    let frame = frame.map(|(x, y)| Site { at: Point2::new(x, y), index: FRAME });
    let count = sites.len() + frame.len();
    let mut mesh = DelaunayTriangulation::with_capacity(count, 3 * count, 2 * count);
    for site in frame.into_iter().chain(sites) {
        mesh.insert(site).expect("every coordinate was brought into spade's range");
    }
    mesh
}

/// Orders sites so that each is mostly near the one before, by halving them along their longer side.
fn arrange(sites: &mut [Site]) {
    let points = sites.iter().map(|site| Point::new(site.at.x, site.at.y));
    let Some(size) = Rect::bounding(points).filter(|_| sites.len() > 4).map(Rect::size) else {
        return;
    };
    let along = |site: &Site| if size.x > size.y { site.at.x } else { site.at.y };
    let middle = sites.len() / 2;
    sites.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
    let (first, second) = sites.split_at_mut(middle);
    arrange(first);
    arrange(second);
}
