//! The limits and timings of objects at a peer. Bare numbers are seconds, or shares of a sight.

use std::time::Duration;

use neighbourcast_shared::{bucket::Bucket, object::MAX_OWNED, tuning::Wait};

/// The most objects that a peer knows of, and the most of which it remembers only the last epoch.
pub const MAX_KNOWN: usize = 8192;
/// The most slots in a stream. Those of objects that have gone stay until the viewer acknowledges.
pub const MAX_SLOTS: usize = 2 * MAX_OWNED;
/// The updates of one frame are gathered for this long, so that they share packets.
pub const GATHERING: Duration = Duration::from_millis(2);

/// The most requests that wait for the registry.
pub const MAX_REQUESTS: usize = 4096;
/// Requests are sent at a rate that the tracker allows.
pub const REQUEST_RATE: Bucket = Bucket::new(500.0, 500.0);
/// A request may be lost between two shards, so it is repeated after this long.
pub const REQUEST_RETRY: Duration = Duration::from_secs(2);
/// A request fails after this long.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// An attachment is repeated after this long, and then up to eight times as slowly.
pub const ATTACH_RETRY: Wait = Wait::new(2.0, 0.4);
/// The bytes a second that one object is reckoned to cost a peer whose upload is limited.
pub const OBJECT_RATE: f64 = 250.0;

/// The bytes of checkpoints that a peer may send.
pub const CHECKPOINT_RATE: Bucket = Bucket::new(32_000.0, 64_000.0);
/// An object's checkpoints are at least this far apart, unless it is locked or unlocked.
pub const CHECKPOINT_SPACING: f64 = 0.25;
/// An object that has moved this far is checkpointed at once.
pub const CHECKPOINT_STRAY: f64 = 0.08;
/// Any other motion waits for this long.
pub const CHECKPOINT_INTERVAL: f64 = 2.0;
/// An owner with nothing to say states what it can afford this often.
pub const CAPACITY_INTERVAL: f64 = 5.0;

/// An object is described within so many of a viewer's sights, and dropped beyond so many.
pub const STREAM_RANGE: (f64, f64) = (1.2, 1.3);
/// Both ranges grow by so many seconds of the object's and the viewer's travel.
pub const STREAM_LEAD: f64 = 0.6;
/// The packets that one viewer is sent, which is well within a link's allowance.
pub const PACKET_RATE: Bucket = Bucket::new(150.0, 100.0);
/// The most bytes of items in a packet.
pub const PACKET_BYTES: usize = 1000;
/// What a viewer must have is repeated after this long, and then up to eight times as slowly.
pub const ITEM_RETRY: Wait = Wait::new(1.25, 0.08);
/// A viewer's estimate may be off by this share of its distance.
pub const TOLERANCE_SHARE: f64 = 0.01;
/// An error is corrected if it will pass the tolerance within this long.
pub const LOOKAHEAD: f64 = 0.01;
/// One object's corrections are at least this far apart.
pub const MOTION_SPACING: f64 = 0.03;
/// Where packets are being lost, a correction is repeated once a viewer that missed it would be off
/// by so many tolerances.
pub const REPEAT_ERROR: f64 = 3.0;
/// The radians by which a facing may be off, beside the viewer, and more at the edge of its sight.
pub const FACING_TOLERANCE: (f64, f64) = (0.05, 0.75);
/// An object's course is restated this often while it moves.
pub const MOTION_HEARTBEAT: f64 = 0.75;
/// Where it came to rest is stated exactly within this long.
pub const REST_DELAY: f64 = 0.2;
/// A stream with nothing to say says so this often: beside statuses, and without.
pub const STREAM_HEARTBEAT: (f64, f64) = (5.0, 1.5);
/// A peer that the registry has named as a viewer is kept in touch for this long.
pub const VIEWER_LEASE: Duration = Duration::from_secs(23);
/// A viewer that is silent for the first of these is asked to answer, and after the second given up.
pub const VIEWER_PATIENCE: (f64, f64) = (4.5, 8.0);

/// A viewer tells an owner where it is once the owner's idea is this far off, or this old.
pub const WATCH_TOLERANCE: f64 = 0.04;
pub const WATCH_INTERVAL: f64 = 3.5;
/// An object whose owner says no more stops after this long.
pub const LONGEST_EXTRAPOLATION: f64 = 1.7;
/// An owner's objects are lost after this much silence of any kind, and of its stream alone.
pub const OWNER_PATIENCE: (f64, f64) = (5.5, 16.0);
/// An object that its owner has dropped is kept for this long, in which the next may describe it.
pub const LINGER: Duration = Duration::from_secs(2);
/// An object that has changed hands keeps its velocity for this long, unless the game moves it.
pub const COASTING: Duration = Duration::from_millis(500);

/// The most messages to objects that are under way, and the most for one object.
pub const MAX_LETTERS: (usize, usize) = (4096, 256);
/// So many of one object's are sent before any is acknowledged.
pub const LETTER_WINDOW: usize = 16;
/// They are repeated after this long, and then up to eight times as slowly.
pub const LETTER_RETRY: Wait = Wait::new(1.5, 0.15);
/// The most pairs of sender and object whose last message is remembered, and for how long.
pub const MAX_CORRESPONDENTS: usize = 16_384;
pub const CORRESPONDENT_MEMORY: Duration = Duration::from_secs(60);

/// How many times its usual wait to leave after so many tries.
pub fn backoff(tries: u32) -> f64 {
    f64::from(1 << tries.saturating_sub(1).min(3))
}
