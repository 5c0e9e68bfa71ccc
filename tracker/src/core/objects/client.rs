//! A peer as the registry knows it.

use neighbourcast_shared::{
    geometry::Vec3,
    id::PeerId,
    motion::Mover,
    object::{Holder, MAX_OWNED, ObjectId, ObjectRefusal},
    table::{Set, Table},
    time::Time,
    wire::{Card, REPORT_INTERVAL, Sighting},
};

use super::tuning::CANDIDATE_FRESHNESS;

pub struct Client {
    /// None for an owner that the store named and that has not spoken, or one whose path is lost.
    pub path: Option<Path>,
    /// The number of its last `Attach`.
    pub attachment: u32,
    pub mover: Mover,
    pub heard: Time,
    pub reviewed: Time,
    /// The square in which the index of clients has it.
    pub indexed: Option<[[f64; 2]; 2]>,
    pub capacity: usize,
    pub owned: Set<ObjectId>,
    /// The latest requests of this attachment that were refused. A repeat must not be met instead.
    pub refused: Table<u32, ObjectRefusal>,
    /// When it was last told of each distant viewer.
    pub viewers: Table<Holder, Time>,
    /// Viewers that it is about to be told of, each with the instant that it describes.
    pub untold: Vec<(Sighting, Time)>,
    /// When they must go.
    pub tell_by: Time,
}

/// How an attached peer is reached.
pub struct Path {
    pub shard: PeerId,
    pub card: Card,
}

impl Client {
    pub fn new(now: Time) -> Self {
        Self {
            path: None,
            attachment: 0,
            mover: Mover::default(),
            heard: now,
            reviewed: Time::EARLIEST,
            indexed: None,
            capacity: 0,
            owned: Set::default(),
            refused: Table::default(),
            viewers: Table::default(),
            untold: Vec::new(),
            tell_by: Time::NEVER,
        }
    }

    pub fn set_capacity(&mut self, capacity: u16) {
        self.capacity = usize::from(capacity).clamp(1, MAX_OWNED);
    }

    pub fn at(&self, now: Time) -> Mover {
        self.mover.after((now - self.heard).min(REPORT_INTERVAL).as_secs_f64())
    }

    pub fn sight(&self) -> f64 {
        f64::from(self.mover.interest.sight)
    }

    /// So many sights, and so many seconds at its speed plus `speed`, but at most a sight's worth of those.
    pub fn range(&self, (sights, seconds): (f64, f64), speed: f64) -> f64 {
        sights * self.sight() + (seconds * (self.mover.course.speed() + speed)).min(self.sight())
    }

    pub fn distance(&self, now: Time, to: Vec3) -> f64 {
        self.mover.interest.space.project(to - self.at(now).course.position).length()
    }

    /// The share of what it can afford that it would own with `more` objects.
    pub fn load(&self, more: f64) -> f64 {
        (self.owned.len() as f64 + more) / self.capacity.max(1) as f64
    }

    pub fn is_present(&self, now: Time) -> bool {
        self.path.is_some() && now - self.heard <= CANDIDATE_FRESHNESS
    }

    pub fn can_take_more(&self, now: Time) -> bool {
        self.is_present(now) && self.owned.len() < MAX_OWNED
    }
}
