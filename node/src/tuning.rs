//! Every setting that shapes how a peer behaves, with its unit and its reason.
//!
//! Plain numbers that stand for a time are seconds. A `Bucket` gives a rate a second and a burst.
//! Those that a tracker must share are in `neighbourcast_shared::tuning`, and a strategy keeps its own.

use std::time::Duration;

use neighbourcast_shared::{bucket::Bucket, tuning::Wait};

// Timers.

/// Between rounds of expiry and retries. No timeout is finer than this.
pub const TICK: Duration = Duration::from_millis(100);
/// Between rounds of forgetting peers and closing idle links, which read every table.
pub const SWEEP: Duration = Duration::from_secs(1);
/// The least time until a strategy's alarm, so that none can keep a core busy.
pub const SOONEST_ALARM: Duration = Duration::from_millis(4);
/// How long a leave waits for reliable messages to be acknowledged.
pub const LEAVE_TIMEOUT: Duration = Duration::from_secs(1);

// The sizes of tables.

/// Peers of which there is any record. Other peers' hints can fill only half.
pub const MAX_PEERS: usize = 4096;
/// Links of all kinds, dials included.
pub const MAX_LINKS: usize = 2048;
/// Links to one peer. More than one is a passing state, while dials cross.
pub const MAX_LINKS_A_PEER: usize = 12;
/// Links that are kept in case they are wanted again, since a handshake costs as much as 50 statuses.
pub const MAX_IDLE_LINKS: usize = 128;
/// Entries in the blocklist. The oldest make way.
pub const MAX_BLOCKED: usize = 1024;
/// Trackers that are configured, and shards that are remembered.
pub const MAX_TRACKERS: usize = 32;
/// Unread events of each class: messages, failures, and all others.
pub const MAX_EVENTS: usize = 4096;
/// Bytes in unread messages.
pub const MAX_UNREAD_BYTES: usize = 4 << 20;
/// Bytes of reliable messages that wait for one receiver.
pub const MAX_WAITING_A_PEER: usize = 4 << 20;
/// Bytes of reliable messages that wait for all receivers together.
pub const MAX_WAITING: usize = 32 << 20;
/// Senders of reliable messages that are remembered. Further ones wait.
pub const MAX_SENDERS: usize = 8192;
/// The most of those that are sessions of one peer.
pub const SESSIONS_A_SENDER: usize = 4;
/// Publications that wait for the tracker.
pub const MAX_PUBLICATIONS: usize = 1024;
/// Authors of lines to large groups that are remembered, so that no repeat is delivered.
pub const MAX_LINE_AUTHORS: usize = 32_768;
/// Lookups under way. Publications to one audience that queue behind them share the next.
pub const MAX_LOOKUPS: usize = 4;
/// Hops that are honoured: ⌈log₂ N⌉ for any population.
pub const MAX_HOPS: u8 = 32;

// What another peer may cost us.

/// Points that one link may spend on messages. Most kinds cost one.
pub const LINK_ALLOWANCE: Bucket = Bucket::new(5000.0, 10_000.0);
/// Points for a status, or for each peer in a hint, because each makes the strategy think.
pub const STATUS_POINTS: f64 = 20.0;
/// Points for a state, an unreliable cast or a strategy's message, each of which is handed on.
pub const DATA_POINTS: f64 = 5.0;
/// Malformed messages on one link. An honest peer sends none.
pub const MALFORMED_ALLOWANCE: Bucket = Bucket::new(1.0, 32.0);
/// How long a peer that sent more is refused.
pub const BAN: Duration = Duration::from_secs(10);
/// Dials that one peer's hints may cause without one succeeding, so that it cannot aim a flood.
pub const HINTED_DIALS_A_PEER: Bucket = Bucket::new(1.0, 16.0);
/// The same for all peers together.
pub const HINTED_DIALS: Bucket = Bucket::new(2.0, 32.0);
/// Unknown peers that one peer may tell us of, so that it cannot fill the table.
pub const REFERRALS: Bucket = Bucket::new(50.0, 250.0);

// Dialling and relaying.

/// How long one request for a route keeps an attempt going. It outlasts the wait for a relay.
pub const ROUTE_DEMAND: Wait = Wait::new(4.0, 2.7);
/// Seconds of silence, beyond a round trip, after which another address or the relay is preferred.
pub const ROUTE_SUSPECT: f64 = 0.5;
/// The same, after which we dial again.
pub const ROUTE_BROKEN: f64 = 1.0;
/// The same on a link that has been idle for [`ROUTER_MEMORY`].
pub const DOUBTFUL_ROUTE_BROKEN: f64 = 0.15;
/// The same, after which the link is closed. A fresh one recovers sooner than one that has backed off.
pub const ROUTE_DEAD: f64 = 3.0;
/// Between dials, and between calls: time for a handshake and for one lost packet.
pub const REDIAL: Wait = Wait::new(2.0, 0.8);
/// The same while a relay works or the address is only a hint, when there is no hurry.
pub const SLOW_REDIAL: Wait = Wait::new(2.0, 8.0);
/// With more relayed peers than this, that wait grows in proportion. The fault is then likely ours.
pub const RELAYED_REDIALS: f64 = 4.0;
/// Each failure in a row makes the wait for the next dial, to a peer or a tracker, this much longer…
pub const BACKOFF: f64 = 1.5;
/// …give or take this share…
pub const BACKOFF_JITTER: f64 = 0.25;
/// …up to this many times the first for a peer, so that a healed partition is soon noticed.
pub const LONGEST_BACKOFF: f64 = 3.0;
/// While this peer is overloaded, that wait is this many times longer again.
pub const OVERLOAD_BACKOFF: f64 = 2.0;
/// Dials under way at first, which the slowest uplink can queue. Each answer allows one more.
pub const DIAL_WINDOW: usize = 4;
/// The most, which keeps a newcomer to a crowd from holding up a core.
pub const WIDEST_DIAL_WINDOW: usize = 32;
/// How long a dial counts as under way: time for a handshake, a greeting and a short queue.
pub const DIAL_ANSWER: Wait = Wait::new(3.0, 0.2);
/// The same while this peer is overloaded: time for their repeats too.
pub const OVERLOADED_DIAL_ANSWER: Wait = Wait::new(2.0, 1.0);
/// Failed dialling before the relay is asked for: time for a dial each way.
pub const RELAY_AFTER: Wait = Wait::new(2.0, 1.5);
/// The same between pages. Their one attempt to link goes on beside the relay, and may take seconds.
pub const PAGE_RELAY_AFTER: Wait = Wait::new(2.0, 0.25);
/// A peer that neither a dial nor the relay has reached this long after that leaves the view.
pub const UNREACHABLE_AFTER: Wait = Wait::new(4.0, 3.0);
/// Seconds beyond which a round trip no longer stretches those waits.
pub const LONGEST_DIAL_RTT: f64 = 1.0;
/// A link that has been idle this long may be dead: many routers forget a flow after 30 s.
pub const ROUTER_MEMORY: Duration = Duration::from_secs(25);
/// The tracker is shown our IPv4 address again after this long, when a router may have changed it.
pub const SECOND_ADDRESS_LIFE: Duration = Duration::from_secs(20);
/// How long the handshake that shows it is given, which allows for a lost packet each way.
pub const SECOND_ADDRESS_HOLD: Duration = Duration::from_secs(3);
/// An idle link is closed after this long, before the transport would time it out.
pub const IDLE_LINK: Duration = Duration::from_secs(90);
/// The length of list at which a crowd begins. Waits grow in proportion beyond it.
pub const CROWD: f64 = 48.0;

// Statuses.

/// Seconds past a promised status before it counts as missing. It covers jitter and a late step.
pub const PROMISE_GRACE: f64 = 0.25;
/// Seconds by which a peer outlives its promise at least, so that one lost status does not hide it.
pub const PROMISE_SLACK: f64 = 1.9;
/// Seconds in the longest promise that is honoured, which bounds how long a dead peer is shown.
pub const LONGEST_PROMISE: f64 = 10.0;
/// In a crowd, the tracker's word of a peer lasts this many rounds of its repeats, so one may be lost.
pub const SIGHTING_ROUNDS: f64 = 3.0;
/// How long late word of a session that left is ignored. It outlasts any message under way.
pub const DEPARTED_MEMORY: Duration = Duration::from_secs(60);
/// A peer within this share of reach surely lists us, so its silence means that the route is broken.
pub const SURELY_IN_RANGE: f64 = 0.7;
/// Seconds of unexpected silence, beyond a step, after which our statuses ask for an answer.
pub const ASK_AFTER: f64 = 0.4;
/// The least seconds between a status and an answer, however short the round trip.
pub const ANSWER_SPACING: f64 = 0.02;
/// Seconds without a status after which a neighbour gets one whatever the budget says.
pub const STARVED_AFTER: f64 = 0.75;
/// Under a budget, peers beyond this multiple of reach rank as equally far.
pub const FURTHEST_RANK: f64 = 3.0;

// The view.

/// A peer may show us out to this multiple of its limit, since the two ends' estimates differ.
pub const DISTANCE_DOUBT: f64 = 1.05;
/// Seconds over which a correction is spread. Longer is smoother and further from the truth.
pub const SMOOTHING: f64 = 0.2;

/// Frames that are drawn further ahead than this many seconds may be corrected after the fact.
pub const LONGEST_LEAD: f64 = 0.05;

/// A member of a crowd is shown for this long without a snapshot, unless the tracker says that it has gone.
pub const SEATED_PATIENCE: Duration = Duration::from_secs(15);
/// When it is seated anew, the tracker's word takes the place of a snapshot that is older than this.
pub const SEATED_FRESHNESS: Duration = Duration::from_secs(4);
/// Until its first snapshot, it keeps the course that the tracker gave for this long, and then stands.
pub const SEATED_COASTING: Duration = Duration::from_millis(1500);

// Attachments.

/// Children follow news of their parents within this long, so that a burst of it costs one pass.
pub const CARRY_DELAY: Duration = Duration::from_millis(4);
/// A child lets go of a parent that has not been heard of for this long. It outlasts a hand-over.
pub const PARENT_PATIENCE: Duration = Duration::from_secs(5);
/// A parent that has gone is drawn where it was for this long, until its children's owners speak.
pub const PARENT_MEMORY: Duration = Duration::from_secs(1);
/// A child is shown without its parent within this share of the distance at which it otherwise would be.
pub const WITHOUT_PARENT_RANGE: f64 = 0.85;

// A game that stops.

/// Polls that are no further apart than this are a game's frames…
pub const LONGEST_GAME_FRAME: Duration = Duration::from_millis(250);
/// …once they have gone on for this long.
pub const FRAME_LOOP_PROOF: Duration = Duration::from_secs(1);
/// A game that was changing objects has stalled when it has had no frame for this long…
pub const STALLED_SIMULATION: Duration = Duration::from_millis(600);
/// …and any other after this long, since nothing stands still for want of it.
pub const STALLED_GAME: Duration = Duration::from_secs(3);

// Our own motion.

/// The path that is kept of our own subjects, for a rewind, is true to this share of the precision.
pub const PATH_PRECISION: f64 = 0.4;
/// The default precision is at most this share of a viewer's reach, however far we see ourselves.
pub const COARSEST_PRECISION: f64 = 0.01;
/// A new facing or pose waits this long for the move of the same frame, to share its status.
pub const APPEARANCE_DELAY: Duration = Duration::from_millis(2);

// The upload budget. A reserve is in seconds of budget that must be left, and a negative one is debt.

/// The share of a budget that is held back for bursts, and for handshakes that others start.
pub const BUDGET_MARGIN: f64 = 0.15;
/// Seconds of budget that may be spent at once.
pub const BUDGET_BURST: f64 = 0.25;
/// A correction for a viewer at its reach waits while so many seconds of upload are spent ahead…
pub const FAR_QUEUE: f64 = 0.003;
/// …beyond this many bytes. A nearer or a more mistaken viewer allows for more…
pub const FREE_QUEUE: f64 = 100.0;
/// …but none counts as nearer than this share of its reach…
pub const NEAREST_RANGE: f64 = 0.02;
/// …and none allows for more seconds than this, since a later correction would wait as long.
pub const LONGEST_QUEUE: f64 = 0.04;
/// But viewers within this share of their reach…
pub const NEAR_RANGE: f64 = 0.3;
/// …always have this share of the rate, since a handshake would else hold them up as it does the rest…
pub const NEAR_SHARE: f64 = 0.3;
/// …of which so many bytes may go at once.
pub const NEAR_BURST: f64 = 1500.0;
/// The game's data takes what statuses, their repeats and dials leave…
pub const DATA_RESERVE: f64 = BUDGET_BURST - 0.012;
/// …but what is reliable may always have this share of the rate, however deep the debt…
pub const DATA_SHARE: f64 = 0.25;
/// …and what is not, this share.
pub const UNRELIABLE_SHARE: f64 = 0.08;
/// Our dials take at most this share of a budget, since others make as many that we cannot refuse.
pub const DIAL_SHARE: f64 = 0.35;
/// Dials take what statuses leave.
pub const DIAL_RESERVE: f64 = 0.2;
/// But one may borrow whenever this many handshakes' worth of budget has passed since the last…
pub const DIAL_TRICKLE: f64 = 8.0;
/// …down to here, so that neither corrections nor data can shut dials out.
pub const TRICKLE_RESERVE: f64 = -0.1;
/// Forwarding leaves this for our own statuses.
pub const FORWARDING_RESERVE: f64 = 0.15;
/// The deepest debt. A flood that we cannot refuse must not hold us back long after it.
pub const DEEPEST_DEBT: f64 = -2.0;
/// Bytes in a typical status, for planning how many a budget affords.
pub const STATUS_BYTES: f64 = 20.0;

// Overload.

/// What was sent is remembered for this long…
pub const SENDING_KEPT: Duration = Duration::from_secs(3);
/// …and this finely, to tell from a queue what the uplink carries.
pub const SENDING_GRAIN: Duration = Duration::from_millis(10);
/// A peer keeps to this share of what the uplink is found to carry.
pub const FOUND_SHARE: f64 = 0.8;
/// It does so for this many seconds before it tries for more…
pub const CEILING_HOLD: f64 = 45.0;
/// …or for this many, since it has more to gain than to lose by a queue…
pub const SATURATED_HOLD: f64 = 3.0;
/// …while this share of that is in steady use.
pub const SATURATION: f64 = 0.85;
/// An overloaded peer cuts its rate to this share of what was getting through, so that queues drain.
pub const CUT: f64 = 0.7;
/// The share if the last cut has only just failed to help.
pub const REPEATED_CUT: f64 = 0.5;
/// Seconds for which a prompt acknowledgement shows that the uplink is clear.
pub const CLEAR_FOR: f64 = 0.15;
/// Seconds without a prompt acknowledgement that mean an overload, if the tracker is silent too.
pub const BLIND_AFTER: f64 = 1.0;
/// The share of loss that is then assumed.
pub const BLIND_LOSS: f64 = 0.5;
/// Seconds, beyond the queue's own delay, until a cut has shown its effect and another may follow.
pub const CUT_SPACING: f64 = 0.5;
/// Bytes a second below which no cut goes: what the tracker and a few neighbours need.
pub const LEAST_RATE: f64 = 8000.0;
/// The same where the uplink has been found to carry less…
pub const LEAST_FOUND_RATE: f64 = 3000.0;
/// …or loses more than this share of packets in spite of a cut.
pub const OVERFLOW_LOSS: f64 = 0.15;
/// A delay is taken for a longer path once it has lasted this many seconds at the least rate,
pub const STEADY_DELAY_TIME: f64 = 3.0;
/// within this many seconds of where it began,
pub const STEADY_DELAY_CHANGE: f64 = 0.06;
/// and with less than this share of loss.
pub const STEADY_DELAY_LOSS: f64 = 0.03;
/// After t seconds a cut rate has grown by t/this + t³/this², so it is back in about four.
pub const REGROWTH: f64 = 16.0;
/// Where the uplink's limit is known, a cut that has shown its effect regains this share of it each second.
pub const REGAINING: f64 = 0.7;
/// Seconds without another cut after which the limit is lifted.
pub const LIMIT_LIFE: f64 = 15.0;
/// The share of loss from which a path counts as lossy: one packet among the last few dozen.
pub const NOTABLE_LOSS: f64 = 0.01;
/// Seconds over which the rate of sending is averaged.
pub const RATE_MEMORY: f64 = 0.5;
/// Seconds over which bytes that were charged for, and then not needed, are given back.
pub const REFUND_TIME: f64 = 1.0;
/// A tick that is this many seconds late is a sign that the process is falling behind…
pub const LATE_TICK: f64 = 0.1;
/// …and so many in a row are no mere hitch.
pub const LATE_TICKS: u32 = 3;
/// The share of the tracker's relay rate that is used, since messages bunch up on their way.
pub const RELAY_SHARE: f64 = 0.9;
/// The least bytes a second that such a rate counts as, so that data is slow but never stands still.
pub const LEAST_RELAY_RATE: f64 = 1000.0;
/// Datagrams for relayed peers leave at least this far apart, and so share packets.
pub const RELAY_SPACING: Duration = Duration::from_millis(20);
/// Relayed messages a second, well under what a tracker takes from one peer.
pub const RELAY_MESSAGES: f64 = 1500.0;

// Voice.

/// A voice carries this share of the speaker's sight, unless the game says otherwise.
pub const EARSHOT_SHARE: f64 = 0.25;
/// Frames of speech a second. With more, their headers would cost more than the speech.
pub const VOICE_FRAME_RATE: f64 = 25.0;
/// The frames that one speaker may send, or be heard to: enough for a fast clock, and for a backlog.
pub const VOICE_FRAMES: Bucket = Bucket::new(30.0, 50.0);
/// The bits a second of speech when the uplink allows. A listener then costs under 4.5 kB/s.
pub const FULL_BITRATE: f64 = 23_000.0;
/// The least at which speech is still clear. Below it, listeners are dropped instead.
pub const LEAST_BITRATE: f64 = 8000.0;
/// Error correction takes a third of those bits. So it is on only for a speaker's first frames…
pub const FIRST_PROTECTED_FRAMES: u32 = 75;
/// …and for so many after a listener has reported a loss…
pub const PROTECTED_FRAMES: u32 = 1500;
/// …which each does at most this often.
pub const LOSS_REPORTS: Duration = Duration::from_secs(10);
/// With more frames than this missing, a listener was out of earshot and has lost nothing.
pub const LONGEST_LOSS: u8 = 8;
/// The bytes around a frame's speech, inside its packet.
pub const VOICE_HEADERS: f64 = 11.0;
/// The least and the most of a limited upload that voice plans to take.
pub const VOICE_SHARES: (f64, f64) = (UNRELIABLE_SHARE, 0.7);
/// That share is multiplied by this for each frame in which any speech could not go in time…
pub const VOICE_CUT: f64 = 0.9;
/// …and grows by this with each other frame.
pub const VOICE_GROWTH: f64 = 0.001;
/// Speech goes before the game's ordinary data, and after positions.
pub const VOICE_PRIORITY: i8 = 1;
/// How long a frame may wait for the uplink.
pub const VOICE_MAX_AGE: Duration = Duration::from_millis(60);
/// Frames that wait to be heard. The oldest make way.
pub const MAX_UNHEARD_FRAMES: usize = 2048;
/// A frame is dropped if the game has not taken it within this time.
pub const UNHEARD_LIFE: Duration = Duration::from_millis(1500);
/// How often a muted peer that is still heard is told again.
pub const MUTE_REMINDER: Duration = Duration::from_secs(1);
/// How often a radio's members are looked up…
pub const RADIO_LOOKUPS: Duration = Duration::from_secs(1);
/// …and for how long after it was last used that goes on, and its routes are kept up.
pub const RADIO_STANDBY: Duration = Duration::from_secs(10);

// The game's data.

/// Between the scheduler's rounds while data is waiting.
pub const SCHEDULER_PERIOD: Duration = Duration::from_millis(10);
/// How long an unreliable message may wait unless the game says otherwise: what a voice can bear.
pub const DEFAULT_MAX_AGE: Duration = Duration::from_millis(150);
/// The longest that the game may ask for.
pub const LONGEST_MAX_AGE: Duration = Duration::from_secs(3600);
/// Unreliable messages that wait, counted for each receiver. The last in line make way.
pub const MAX_WAITING_DATAGRAMS: usize = 4096;
/// This share of the reach is added to each receiver's distance, so that waiting counts at none too.
pub const NEAREST_RANK: f64 = 0.01;
/// A state or a reliable message that has waited this many seconds counts as half as far.
pub const AGEING: f64 = 0.25;
/// One that has waited this many goes before every priority.
pub const STARVED_DATA: f64 = 2.0;
/// Changes of state that are sent at once. Those beyond it merge.
pub const STATE_CHANGES: Bucket = Bucket::new(33.0, 3.0);
/// How long the last of those waits: until that bucket has another.
pub const STATE_SPACING: Duration = Duration::from_millis(31);
/// The least time between two states that go to a crowd through the tracker.
pub const CROWD_STATE_SPACING: Duration = Duration::from_millis(500);
/// Bytes that a reliable message counts for beyond its data, so that empty ones are bounded too.
pub const MESSAGE_OVERHEAD: usize = 256;
/// Bytes that may be unacknowledged on a direct link.
pub const DIRECT_WINDOW: usize = 256 << 10;
/// The same through the tracker, whose relay drops what is over its rate.
pub const RELAY_WINDOW: usize = 16 << 10;
/// Without progress for this long, the oldest reliable message is sent again.
pub const RELIABLE_RETRY: Wait = Wait::new(4.0, 0.5);
/// A receiver, or the tracker of a publication, that has not answered for this long is given up.
pub const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a reliable message waits for a turn to dial its receiver, before the relay is asked for.
pub const DIAL_PATIENCE: Duration = Duration::from_secs(5);
/// Acknowledgements wait this long, so that one covers a burst.
pub const ACK_DELAY: Duration = Duration::from_millis(5);
/// That of a state waits longer, since the next may be close behind.
pub const STATE_ACK_DELAY: Duration = Duration::from_millis(100);
/// Changes of subscriptions sent, so that a game that moves an area each frame floods no tracker.
pub const SUBSCRIPTION_CHANGES: Bucket = Bucket::new(5.0, 16.0);
/// How long a line that the tracker has taken is given to reach the members.
pub const LINE_PASSAGE: Duration = Duration::from_secs(1);
/// A longer time between two ticks counts as this much of a line's wait.
pub const LONGEST_STEP: Duration = Duration::from_millis(250);
/// A peer that leaves a tracker this soon may not have been sent all the lines that it had missed.
pub const CATCH_UP_TIME: Duration = Duration::from_secs(15);
/// A short publication is relayed if it would otherwise take more handshakes than this.
pub const DIALS_A_PUBLICATION: usize = 16;
/// Such publications. A game that sends more is better served by links.
pub const RELAYED_PUBLICATIONS: Bucket = Bucket::new(1.0, 8.0);
/// A receiver of them is dialled after all once it has been this slow to answer.
pub const RELAY_PATIENCE: Wait = Wait::new(4.0, 2.0);
/// How long lookups wait after the tracker has answered one as busy.
pub const LOOKUP_BACKOFF: Duration = Duration::from_millis(100);

// The tracker.

/// After this long without a word from it, another link is sought: two answers have gone missing.
pub const TRACKER_SUSPECT: Duration = Duration::from_millis(2500);
/// After this long the link is closed and the game is told. By then the tracker has forgotten us too.
pub const TRACKER_TIMEOUT: Duration = Duration::from_secs(4);
/// Between dials to one tracker, which may be restarting.
pub const TRACKER_REDIAL: Duration = Duration::from_secs(1);
/// Failures stretch that to at most this many times as long.
pub const LONGEST_TRACKER_BACKOFF: f64 = 2.0;
/// After so many refusals of our secret, the waits for that tracker double…
pub const PROMPT_SECRET_TRIES: u32 = 4;
/// …up to this, so that dozens of games with an old secret leave their address some tries.
pub const LONGEST_SECRET_WAIT: Duration = Duration::from_secs(60);
/// Between dials to different ones, so that a dead one delays little.
pub const NEXT_TRACKER: Duration = Duration::from_millis(400);
/// How long a `Join` may go unanswered, which allows for repeats on a lossy path.
pub const JOIN_TIMEOUT: Wait = Wait::new(4.0, 2.0);
/// The share of sight by which the tracker's estimate of us may be off. Its margin is three times that.
pub const REPORT_TOLERANCE: f64 = 0.05;
/// It may always be off by this many seconds of our travel, since our sight may be next to none.
pub const REPORT_TRAVEL: f64 = 0.05;
/// Seconds ahead at which that error is judged, since introductions look ahead too.
pub const REPORT_LOOKAHEAD: f64 = 0.5;
/// The least seconds between reports that a change of course brings on.
pub const REPORT_SPACING: f64 = 0.08;
/// Seconds by which a regular report may go early, so that it does not slip to the next tick.
pub const REPORT_EARLY: f64 = 0.05;
/// A report of a turn also serves as the regular one, once so many seconds have passed since the last.
pub const TURN_REPORT_SERVES: f64 = 0.5;
/// Such a report is repeated if its loss would leave the tracker off by so many tolerances more.
pub const REPORT_REPEAT_ERROR: f64 = 2.0;
/// The most peers that join or leave the list in one datagram. More go reliably.
pub const MAX_LIST_UPDATE: usize = 128;
/// Every other report asks for no answer, if the tracker has spoken within this many seconds.
pub const PULSE_SPARED_WITHIN: f64 = 0.5;
/// Before an unanswered report is repeated.
pub const REPORT_RETRY: Wait = Wait::new(1.0, 0.2);
/// The tracker counts as silent after this many unanswered reports, since one may just be lost.
pub const SILENT_AFTER_REPORTS: u32 = 2;

/// A peer that has been in is refused for its ticket for this long before it gives up, so that its
/// game has time to fetch a new one.
pub const TICKET_GRACE: Duration = Duration::from_secs(10);
/// After an outage, others have this long to get their passes renewed too.
pub const RENEWAL_GRACE: Duration = Duration::from_secs(30);
/// The most removed sessions that are remembered.
pub const MAX_REVOCATIONS: usize = 8192;

/// The time between audits, when the tracker wants them.
pub const AUDIT_INTERVAL: Duration = Duration::from_secs(1);
/// Only a neighbour whose own word is this fresh is audited.
pub const AUDIT_FRESHNESS: Duration = Duration::from_millis(1500);
/// A neighbour is dropped when so many audits in a row dispute its place. Lag and jumps cause one or two.
pub const DISPUTES: u8 = 5;
/// It then stays dropped for this long.
pub const TWO_PLACES_BAN: Duration = Duration::from_secs(60);

/// The most requests for the list of worlds that are under way.
pub const MAX_LISTINGS: usize = 16;
