//! One peer's Voronoi diagram of itself and its neighbours, read off the Delaunay triangulation.

use neighbourcast_shared::{geometry::Point, id::PeerId};
use spade::{DelaunayTriangulation, Point2, Triangulation, handles::FixedVertexHandle};

/// Sites are numbered in the order given. The peer itself is at the origin.
pub struct Diagram {
    triangulation: DelaunayTriangulation<Point2<f64>>,
    own: Option<FixedVertexHandle>,
    sites: Vec<Option<FixedVertexHandle>>,
    scale: f64,
}

impl Diagram {
    /// `scale` is a typical distance, such as the sight.
    pub fn new(
        (own_id, origin): (PeerId, Point),
        others: impl Iterator<Item = (PeerId, Point)>,
        scale: f64,
    ) -> Self {
        let scale = scale.max(1e-9);
        let mut triangulation = DelaunayTriangulation::new();
        let mut insert = |(id, at): (PeerId, Point)| {
            let at = (at - origin) * (1.0 / scale) + nudge(id);
            triangulation.insert(spade::mitigate_underflow(Point2::new(at.x, at.y))).ok()
        };
        let own = insert((own_id, origin));
        let sites = others.map(insert).collect();
        Self { triangulation, own, sites, scale }
    }

    /// Whether the site's region borders our own.
    pub fn encloses(&self, site: usize) -> bool {
        self.borders(self.sites[site], self.own)
    }

    /// Whether the two sites' regions border each other.
    pub fn are_adjacent(&self, a: usize, b: usize) -> bool {
        self.borders(self.sites[a], self.sites[b])
    }

    /// Whether the site's region goes further than `radius` from us.
    pub fn reaches_beyond(&self, site: usize, radius: f64) -> bool {
        self.sites[site].is_none_or(|site| {
            self.triangulation.vertex(site).out_edges().any(|edge| {
                edge.face().as_inner().is_none_or(|face| {
                    let corner = face.circumcenter();
                    Point::new(corner.x, corner.y).length() * self.scale > radius
                })
            })
        })
    }

    fn borders(&self, a: Option<FixedVertexHandle>, b: Option<FixedVertexHandle>) -> bool {
        a.zip(b).is_some_and(|(a, b)| {
            a == b || self.triangulation.get_edge_from_neighbors(a, b).is_some()
        })
    }
}

/// A tiny shift that everyone derives alike from the id, so that peers on one spot have regions.
fn nudge(id: PeerId) -> Point {
    let mixed =
        u128::from_be_bytes(id.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    Point::new(((mixed >> 96) as u32).into(), ((mixed >> 64) as u32).into()) * 1e-15
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagram(places: &[(f64, f64)]) -> Diagram {
        let others = (1..).zip(places).map(|(n, &(x, y))| (PeerId::of_key(&[n]), Point::new(x, y)));
        Diagram::new((PeerId::of_key(&[0]), Point::ZERO), others, 100.0)
    }

    #[test]
    fn a_peer_behind_another_is_boundary_but_not_enclosing() {
        let diagram = diagram(&[(10., 0.), (0., 12.), (-10., 0.), (0., -12.), (30., 0.)]);
        assert_eq!(
            [0, 1, 2, 3, 4].map(|site| diagram.encloses(site)),
            [true, true, true, true, false]
        );
        assert!(diagram.are_adjacent(0, 4) && !diagram.are_adjacent(2, 4));
        assert!(diagram.reaches_beyond(4, 100.0) && !diagram.reaches_beyond(0, 100.0));
        assert!(diagram.reaches_beyond(0, 20.0));
    }

    #[test]
    fn peers_on_one_spot_have_few_enclosing_neighbours() {
        let diagram = diagram(&[(0.0, 0.0); 50]);
        assert!((2..12).contains(&(0..50).filter(|&site| diagram.encloses(site)).count()));
    }
}
