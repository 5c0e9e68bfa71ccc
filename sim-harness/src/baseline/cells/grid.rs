//! The cells that a disc touches.

use neighbourcast_shared::{
    geometry::{Disc, Point, Rect},
    wire::Status,
};

use crate::baseline::packet::Cell;

/// The most cells that a disc reaches from its centre, in any direction.
const MAX_REACH: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Grid {
    pub size: f64,
}

impl Grid {
    pub(super) fn touches(self, disc: Disc, (column, row): Cell) -> bool {
        let min = Point::new(column as f64, row as f64) * self.size;
        let cell = Rect { min, max: min + Point::new(self.size, self.size) };
        cell.distance_to(disc.centre) <= disc.radius
    }

    pub(super) fn touched_by(self, disc: Disc) -> impl Iterator<Item = Cell> {
        let radius = disc.radius.min(MAX_REACH * self.size);
        let index = move |at: f64| (at / self.size).floor() as i64;
        let span = move |at: f64| index(at - radius)..=index(at + radius);
        let home = (index(disc.centre.x), index(disc.centre.y));
        span(disc.centre.x)
            .flat_map(move |column| span(disc.centre.y).map(move |row| (column, row)))
            .filter(move |&cell| cell == home || self.touches(disc, cell))
    }

    /// The groups to which a status is published.
    pub(super) fn groups_of(self, status: &Status) -> impl Iterator<Item = Cell> + use<> {
        self.touched_by(Disc {
            centre: status.mover.course.ground(),
            radius: status.mover.interest.presence.into(),
        })
    }
}
