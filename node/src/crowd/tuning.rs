//! The settings of crowds, each with its unit and its reason. Plain times are seconds.

use std::time::Duration;

use neighbourcast_shared::bucket::Bucket;

// The upload.

/// The bytes a second that bundles take at most, which leaves a home uplink room for the nearest.
pub const BUNDLE_RATE: f64 = 52_000.0;
/// They take no more than this share of a limited upload. That counts as filling it, so a limit that was
/// found too low is soon raised.
pub const BUNDLE_SHARE: f64 = 0.85;
/// Dials for the grid take what bundles and all handshakes leave of these bytes.
pub const GRID_BYTES: Bucket = Bucket::new(53_000.0, 4000.0);
/// The deepest debt of those, so that a burst of others' dials does not hold ours up for long.
pub const DEEPEST_GRID_DEBT: f64 = -12_000.0;
/// A forwarder's bundles give up this share of their bytes, and a weak member's this share, at that
/// debt or while a dial waits…
pub const YIELDED_SHARES: (f64, f64) = (0.48, 0.78);
/// …which it counts as doing until the next tick has come.
pub const BACKLOG_MEMORY: Duration = Duration::from_millis(120);
/// A forwarder's own snapshots take at most this share of what its bundles may.
pub const OWN_SHARE: f64 = 0.5;
/// Its viewers are left so many bytes a second, even while its objects take more than their share.
pub const LEAST_BUNDLE_RATE: f64 = 500.0;
/// A member is weak if it can send fewer bytes a second than this, or is in debt…
pub const WEAK_RATE: f64 = 22_000.0;
/// …and has been so for this long, which outlasts the cut for one burst.
pub const WEAK_AFTER: Duration = Duration::from_secs(1);
/// It then counts as weak for this long, since a limit grows back whenever it is not put to the test.
pub const WEAK_MEMORY: Duration = Duration::from_secs(20);
/// It is weak at once if it is so many seconds of its upload in debt.
pub const WEAK_DEBT: f64 = -0.3;
/// A forwarder is full with so many viewers for each row, and refuses any beyond so many.
pub const VIEWERS_A_ROW: (usize, usize) = (2, 3);

// Turns.

/// The time between two packets on a link is this long for each link that a member has…
pub const PERIOD_A_LINK: f64 = 0.0038;
/// …beyond so many…
pub const FREE_LINKS: f64 = 9.0;
/// …and at least this long.
pub const SHORTEST_PERIOD: f64 = 0.09;
/// The least time between two rounds of sending, which keeps timers few and bursts short.
pub const ROUND_SPACING: Duration = Duration::from_millis(10);
/// Bytes in a member's own snapshot.
pub const SNAPSHOT_BYTES: f64 = 19.0;
/// A bundle has room for at least so many bytes. Below that, bundles go less often instead.
pub const LEAST_BUNDLE_BYTES: f64 = 80.0;
/// A member keeps its course while it is within so many of its own grains of that…
pub const STEADY_GRAINS: f64 = 2.0;
/// …which it tells its row at each turn for this long…
pub const STEADY_AFTER: f64 = 0.7;
/// …and then this often.
pub const STEADY_HEARTBEAT: f64 = 1.0;
/// A viewer is sent a bundle at least this often, so that it soon notices a forwarder's death.
pub const BUNDLE_HEARTBEAT: f64 = 0.25;
/// It is sent each member of the row about this often, even one that keeps its course.
pub const SNAPSHOT_HEARTBEAT: f64 = 3.0;
/// A snapshot that is older than this is not forwarded, and its member's route is mended.
pub const STALE_SNAPSHOT: f64 = 2.5;
/// The wait for the repeat of a lost snapshot is this multiple of what the period has beyond the shortest, up to a period.
pub const REPEAT_WAIT: f64 = 1.65;
/// What a forwarded member's delay has beyond the waits for its turns and the network's delay.
pub const DELAY_MARGIN: f64 = 0.025;

// Precision.

/// The error allowed in a subject that is not near, as a share of its distance.
pub const TOLERANCE: f64 = 0.02;
/// Beyond the reach, it grows by this share of the distance still to go.
pub const FAR_TOLERANCE: f64 = 0.25;
/// Radians by which a facing may be off: beside the viewer, and more at its reach.
pub const FACING_TOLERANCE: (f64, f64) = (0.1, 2.0);
/// A subject is near within this multiple of the distance of the nearest, since it may be among
/// them by the time that it is drawn…
pub const NEAR_RANGE: f64 = 2.0;
/// …and may then be off by this share of its distance.
pub const NEAR_TOLERANCE: f64 = 0.0075;
/// Within this share of that range, it has the full precision.
pub const NEAREST_SHARE: f64 = 0.6;
/// When not all fit, an error is divided by this, and by the root of the distance as a share of the reach…
pub const FAR_DISCOUNT: f64 = 2.0;
/// …which counts as no less than this.
pub const LEAST_RANGE: f64 = 0.01;
/// Beside the viewer it counts so many times more, and half as many at this share of the near range.
pub const NEAR_WEIGHT: (f64, f64) = (15.0, 0.7);
/// A facing or a pose counts as no more tolerances than this, so that places come first.
pub const MOST_FOR_LOOKS: f64 = 2.0;
/// A heartbeat counts as this share of the reach when it falls due, and soon as much more.
pub const HEARTBEAT_URGENCY: f64 = 0.01;
/// While members wait, objects take about this share of a bundle at most.
pub const OBJECT_SHARE: f64 = 0.5;
/// The tolerances that an object counts as off by, until it has been told exactly where it rests.
pub const INEXACT_REST_ERROR: f64 = 2.0;
/// The tolerances that a teleport counts as.
pub const TELEPORT_ERROR: f64 = 100.0;
/// A forwarder rounds by this share of the tolerance.
pub const GRAIN: f64 = 0.25;
/// A member also tells of an instant between two turns, if the curve would miss it by so many of its own grains.
pub const CORNER_GRAINS: f64 = 10.0;
/// The instants that it tries, as shares of that time. A curve strays little near its ends.
pub const CORNER_PROBES: [f64; 5] = [0.3, 0.4, 0.5, 0.6, 0.7];
/// The velocity at a corner is the mean from so many seconds before it to as many after.
pub const CORNER_ROUNDING: f64 = 0.02;
/// A near subject's snapshot goes with those of so many periods before it, which allows for jitter.
pub const LEAD_UP: f64 = 1.25;
/// A member rounds its own snapshot by this share of its precision, and so many radians.
pub const OWN_GRAIN: (f64, f64) = (0.15, 0.01);

// Choosing forwarders.

/// A subscription is repeated this often until it is answered…
pub const SUBSCRIPTION_RETRY: f64 = 0.25;
/// …and this often from then on.
pub const SUBSCRIPTION_RENEWAL: f64 = 1.2;
/// It lapses after this long, so that two renewals may be lost.
pub const SUBSCRIPTION_LIFE: Duration = Duration::from_secs(4);
/// A forwarder is given up when two promised bundles have not come, and this much longer has passed.
pub const SILENCE_SLACK: f64 = 0.3;
/// The longest promise that is honoured.
pub const LONGEST_PROMISE: f64 = 2.0;
/// A new one is given up if it has not answered this long after it was dialled.
pub const ANSWER_PATIENCE: f64 = 3.0;
/// Of two members that need each other, the earlier waits for the later one's dial: so long, and so
/// much longer for each link that a member has to make, or up to twice that.
pub const SECOND_DIALLER_WAIT: (f64, f64) = (0.5, 0.045);
/// A member that has only just been seated has few links yet, and is chosen last for this long.
pub const SETTLING: Duration = Duration::from_secs(4);
/// Changes of forwarder for a fault. The fault may be ours, and each change costs a handshake.
pub const CHANGES: Bucket = Bucket::new(2.0, 8.0);
/// The forwarders of one row that are remembered as faulty. The oldest is forgiven first.
pub const MAX_AVOIDED: usize = 16;

// Checking forwarders.

/// A forwarded place may differ from a sample by this share of the reach, by the travel between the
/// two instants, and by so many seconds of travel more.
pub const SAMPLE_TOLERANCE: (f64, f64) = (0.02, 0.1);
/// The two are compared only if their instants are this close.
pub const SAMPLE_REACH: f64 = 0.4;
/// Samples that wait until the snapshots of their instant have come.
pub const MAX_SAMPLES: usize = 256;
/// A forwarder has dropped a member that it has not mentioned for this long. The wait doubles each
/// time, since the member may be at fault.
pub const DROPPED_AFTER: f64 = 8.0;

// The nearest.

/// So many of the nearest are direct, on an upload of so many bytes a second or more.
pub const NEAREST: (usize, f64) = (20, 48_000.0);
/// One of them stays so until so many times as many are nearer.
pub const NEAREST_KEPT: f64 = 1.5;
/// One must have been among them for this long. A passer-by would be gone before a link could serve.
pub const LINGERING: Duration = Duration::from_millis(2400);
/// The handshakes that one review may begin for them.
pub const DIALS_A_REVIEW: usize = 3;
/// Between reviews of who is nearest.
pub const NEAREST_REVIEW: Duration = Duration::from_millis(450);

// Coming and going.

/// Between reviews of the whole crowd.
pub const REVIEW: Duration = Duration::from_millis(950);
/// A grid goes on for this long after its end, or a change of tracker, until links or a new one take over.
pub const AFTERMATH: Duration = Duration::from_secs(4);
