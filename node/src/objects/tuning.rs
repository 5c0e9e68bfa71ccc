//! The limits and timings of objects at a peer. Bare numbers are seconds, or shares of a sight.

use std::time::Duration;

use neighbourcast_shared::{bucket::Bucket, object::MAX_OWNED, tuning::Wait};

/// The most objects that a peer knows of, and the most of which it remembers only the last epoch.
pub const MAX_KNOWN: usize = 49_152;
/// The most slots in a stream. Those of objects that have gone count until the viewer has been told.
pub const MAX_SLOTS: usize = 8 * MAX_OWNED;
/// The updates of one frame are gathered for this long, so that they share packets.
pub const GATHERING: Duration = Duration::from_millis(2);
/// Two runs between ticks are so far apart for each pair of an object and a viewer.
pub const REST_A_SLOT: Duration = Duration::from_nanos(1500);

/// The most bytes of requests that wait for the registry.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;
/// The most answers to earlier sessions that one session is given.
pub const MAX_OWED: usize = 8192;
/// Requests are sent at a rate that the tracker allows. Each change and each kilobyte counts as one more.
pub const REQUEST_RATE: Bucket = Bucket::new(1000.0, 1000.0);
/// The registry is told of answers that have been read at most this often.
pub const ACKNOWLEDGEMENTS: Duration = Duration::from_millis(20);
/// A peer that leaves waits this long for its answers before it gives its objects up.
pub const LEAVE_WAIT: Duration = Duration::from_millis(500);
/// The oldest request is repeated after this long, in case the registry has started again.
pub const REQUEST_RETRY: Duration = Duration::from_secs(2);
/// A request that has not begun after this long never does.
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// An attachment is repeated after this long, and then up to eight times as slowly.
pub const ATTACH_RETRY: Wait = Wait::new(2.0, 0.4);
/// The bytes a second that one object is reckoned to cost a peer whose upload is limited.
pub const OBJECT_RATE: f64 = 250.0;

/// The most bytes of checkpoints that a peer sends in a second.
pub const CHECKPOINT_RATE: f64 = 400_000.0;
/// However slow the uplink, so many bytes of changes may wait to be stored. Two of the largest fit.
pub const LEAST_UNSAVED: usize = 34_000;
/// What a checkpoint weighs besides the object's data.
pub const UNSAVED_OVERHEAD: usize = 64;
/// An object's checkpoints are at least this far apart, unless it is locked or unlocked.
pub const CHECKPOINT_SPACING: f64 = 0.25;
/// An object that has moved this far is checkpointed at once.
pub const CHECKPOINT_STRAY: f64 = 0.08;
/// The same for one that only its parent moves, whose place decides no more than who owns it.
pub const CARRIED_STRAY: f64 = 0.3;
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
/// A viewer that has had to refuse a description asks for all again after this long, if not for a new key.
pub const GAP_PATIENCE: Duration = Duration::from_secs(4);
/// A viewer's estimate may be off by this share of its distance.
pub const TOLERANCE_SHARE: f64 = 0.01;
/// Out of its sight, it may also be off by this share of the distance still to go…
pub const HIDDEN_TOLERANCE: f64 = 0.4;
/// …less so many seconds of travel.
pub const HIDDEN_LEAD: f64 = 0.15;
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
/// That is said reliably, and then no more, after so many datagrams. Most stops are over by then.
pub const REST_COPIES: u8 = 3;
/// An object goes with others if it would need a packet of its own within this long.
pub const ACCOMPANYING_LOOKAHEAD: f64 = 0.25;
/// It goes with a status too, in a stream of up to so many. A larger one has packets enough.
pub const ACCOMPANYING_SLOTS: usize = 16;
/// The most tolerances that an error counts for, where the upload is short.
pub const MAX_ERROR: f64 = 100.0;
/// There, a correction is worth so many times as much if it shares another's packet.
pub const SHARED_PACKET_WORTH: f64 = 8.0;
/// There, a repeat is worth as much as a correction of so many tolerances.
pub const REPEAT_WORTH: f64 = 0.2;
/// A stream with nothing to say says so this often: beside statuses, and without.
pub const STREAM_HEARTBEAT: (f64, f64) = (5.0, 1.5);
/// A peer that the registry has named as a viewer is kept in touch for this long.
pub const VIEWER_LEASE: Duration = Duration::from_secs(23);
/// A viewer that is silent for the first of these is asked to answer, and after the second given up.
pub const VIEWER_PATIENCE: (f64, f64) = (4.5, 8.0);

/// A viewer tells an owner where it is once the owner's idea is this far off, or this old.
pub const WATCH_TOLERANCE: f64 = 0.04;
pub const WATCH_INTERVAL: f64 = 3.5;
/// It may be this far off if none of the owner's objects is within this distance.
pub const FAR_WATCH: (f64, f64) = (0.1, 0.4);
/// No packet comes so many milliseconds behind a later one. The clock wraps, and objects rest for weeks.
pub const LONGEST_OVERTAKING: u32 = 3_600_000;
/// An object whose owner says no more stops after this long.
pub const LONGEST_EXTRAPOLATION: f64 = 1.7;
/// The same for one that is forwarded, whose course is restated only every three seconds.
pub const FORWARDED_EXTRAPOLATION: f64 = 5.0;
/// A crowd is told of an object until it has rested for this long. The registry then knows where.
pub const FORWARDED_REST: f64 = 2.0;
/// So the registry's word counts for more than a forwarder's that is this old.
pub const WORD_LIFE: f64 = 4.0;
/// The most words that wait for their objects' descriptions.
pub const MAX_WAITING_WORDS: usize = 4096;
/// An owner's objects are lost after this much silence of any kind, and of its stream alone.
pub const OWNER_PATIENCE: (f64, f64) = (5.5, 16.0);
/// An object that its owner has dropped is kept for this long, in which the next may describe it.
pub const LINGER: Duration = Duration::from_secs(2);
/// The same where the next owner may first have to link to us.
pub const HAND_OVER_LINGER: Duration = Duration::from_secs(5);
/// A new owner goes by its own copy of the motion only if that is newer than the registry's by this much.
pub const FRESHER_MOTION: f64 = 0.15;
/// An object that its last owner was steering keeps its velocity for this long, unless our game moves it.
pub const COASTING: Duration = Duration::from_millis(500);

/// The most messages to objects that are under way, and the most for one object.
pub const MAX_MAIL: (usize, usize) = (4096, 256);
/// What a batch of them takes besides the messages.
pub const MAIL_OVERHEAD: usize = 64;
/// An owner that has returned a batch is offered it again after this long.
pub const MAIL_RETRY: Duration = Duration::from_millis(90);

/// How many times its usual wait to leave after so many tries.
pub fn backoff(tries: u32) -> f64 {
    f64::from(1 << tries.saturating_sub(1).min(3))
}
