//! Finds the owned objects that a viewer may be near, so that a referee need not try each with each.

use neighbourcast_shared::{geometry::Point, motion::Mover};

use super::{
    slot::Snapshot,
    tuning::{STREAM_LEAD, STREAM_RANGE},
};

pub(super) struct Nearby<'a> {
    /// In order of `x`.
    objects: Vec<(Point, &'a Snapshot<'a>)>,
    fastest: f64,
}

impl<'a> Nearby<'a> {
    pub fn new(objects: impl Iterator<Item = &'a Snapshot<'a>>) -> Self {
        let mut objects = Vec::from_iter(objects.map(|it| (it.course.ground(), it)));
        objects.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let speeds = objects.iter().map(|(_, it)| it.course.velocity.length());
        Self { fastest: speeds.fold(0.0, f64::max), objects }
    }

    /// All that may have come into a viewer's range, and some more.
    pub fn around(&self, viewer: &Mover) -> impl Iterator<Item = &'a Snapshot<'a>> {
        let sight = f64::from(viewer.interest.sight);
        let travel = STREAM_LEAD * (viewer.course.velocity.length() + self.fastest);
        let reach = STREAM_RANGE.1 * sight + travel.min(sight);
        let centre = viewer.course.ground();
        let first = self.objects.partition_point(|(at, _)| at.x < centre.x - reach);
        let strip =
            self.objects[first..].iter().take_while(move |(at, _)| at.x <= centre.x + reach);
        strip.filter(move |(at, _)| (at.y - centre.y).abs() <= reach).map(|&(_, it)| it)
    }
}
