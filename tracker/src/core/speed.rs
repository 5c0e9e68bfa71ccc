//! Holds a peer to the operator's speed limit, by the places that it reports.

use neighbourcast_shared::{bucket::Bucket, geometry::Vec3, motion::Course, time::Time};

use super::config::ShardConfig;
use crate::tuning::SPEED_SLACK;

#[derive(Clone, Copy)]
pub struct Odometer {
    /// The distance that it may still travel, and the longer steps that it may still make.
    travel: Bucket,
    teleports: Bucket,
    /// In a world without heights, a fall is no speed.
    counts_height: bool,
    last: Option<(Time, Course)>,
}

impl Odometer {
    pub fn new(config: &ShardConfig) -> Option<Self> {
        let (speed, teleports) =
            (config.max_speed? * SPEED_SLACK.0, f64::from(config.teleports_a_minute));
        Some(Self {
            travel: Bucket::new(speed, speed * SPEED_SLACK.1),
            teleports: Bucket::new(teleports / 60.0, teleports),
            counts_height: config.heights.is_some(),
            last: None,
        })
    }

    /// Takes the next course, and says whether the peer may have got there.
    pub fn allows(&mut self, now: Time, course: Course) -> bool {
        let Some((then, last)) = self.last.replace((now, course)) else { return true };
        let length = |it: Vec3| if self.counts_height { it.length() } else { it.ground().length() };
        // Neighbours move it by the velocity that it states, wherever it says that it is.
        let stated = length(last.velocity).min(length(course.velocity)) * now.secs_since(then);
        let step = length(course.position - last.position).max(stated);
        self.travel.take(now, step) || self.teleports.take(now, 1.0)
    }

    /// Counts nothing until the next course. After a pause of ours, old reports come all at once.
    pub fn excuse(&mut self) {
        self.last = None;
    }
}
