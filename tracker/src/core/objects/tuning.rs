//! The registry's limits and timings.

use std::time::Duration;

/// An owner that is silent for this long loses its objects to any viewer. Three reports are missed.
pub const OWNER_PATIENCE: Duration = Duration::from_millis(3500);
/// Only a peer that has reported this lately is given an object.
pub const CANDIDATE_FRESHNESS: Duration = Duration::from_millis(2300);
/// With nobody to take them over, a silent owner keeps its objects for this long.
pub const LONE_OWNER_PATIENCE: Duration = Duration::from_secs(30);
/// A removal is remembered for this long, so that a repeated request gets the same answer.
pub const REMOVAL_MEMORY: Duration = Duration::from_secs(600);
/// A peer's surroundings are looked over at most this often, unless it jumps.
pub const REVIEW_SPACING: Duration = Duration::from_millis(400);
/// An owner is reminded of a distant viewer this often.
pub const VIEWER_REMINDER: Duration = Duration::from_secs(20);
/// A new viewer within this range of the object is named at once. Others wait for company, this long at most.
pub const URGENT_RANGE: (f64, f64) = (1.05, 2.0);
pub const VIEWER_DELAY: Duration = Duration::from_millis(900);

/// A peer is given a parked object within so many sights, and so many seconds of its travel.
pub const PICKUP_RANGE: (f64, f64) = (1.05, 1.5);
/// An owner keeps an object within this range. It is wider, so that none goes back and forth.
pub const KEEPING_RANGE: (f64, f64) = (1.2, 2.0);
/// An owner is told of the peers within this range of its object.
pub const VIEWING_RANGE: (f64, f64) = (1.2, 2.0);
/// Peers within this share of their sight are neighbours, and need no introduction.
pub const NEIGHBOUR_RANGE: f64 = 0.9;
/// Beyond this share of its sight, a peer that did not ask for an object yields to one twice as near.
pub const DRIFT_RANGE: f64 = 0.5;
/// An object beyond its owner's sight goes to a peer that is nearer by this factor.
pub const NEARER: f64 = 0.85;
/// An owner of more objects than this shares them with peers that have half its load.
pub const EASY_LOAD: usize = 16;
/// In choosing an owner, a full load counts as much as so many sights of distance.
pub const LOAD_WEIGHT: f64 = 16.0;
/// The most objects that one review moves for the sake of load.
pub const MAX_SHARED: usize = 64;

/// The most objects, or peers, that one search looks at.
pub const MAX_SEARCH: usize = 4096;
/// The refusals that are remembered for each peer, which are as many as it may have requests under way.
pub const REFUSALS_KEPT: usize = 4096;
/// The most records of all worlds together.
pub const MAX_RECORDS: usize = 4_000_000;
/// The most timers that one tick serves.
pub const MAX_TIMERS_A_TICK: usize = 1024;

/// Where persistent objects have moved to is written this often. All else is written at once.
pub const MOTION_WRITE: Duration = Duration::from_secs(2);
/// The most messages that wait for the store. Past that the registry starts again from the store.
pub const MAX_HELD: usize = 1 << 18;
/// A store that fails is opened again after this long.
pub const REOPEN_DELAY: Duration = Duration::from_secs(1);
/// The leader asks for other shards' peers this often, and each request stands five times as long.
pub const WANTED_INTERVAL: Duration = Duration::from_secs(1);
