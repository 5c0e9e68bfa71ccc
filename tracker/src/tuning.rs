//! Every setting that shapes how a shard behaves, with its unit and its reason.
//!
//! Plain numbers that stand for a time are seconds. A `Bucket` gives a rate a second and a burst.
//! Those that peers must share are in `neighbourcast_shared::tuning`.

use std::time::Duration;

use neighbourcast_shared::{bucket::Bucket, tuning::Wait};

// Timers and tables.

/// Between rounds of expiry, heartbeats and hand-offs. No timeout is finer than this.
pub const TICK: Duration = Duration::from_millis(100);
/// A tick this late means that the process was not running, so silence is nobody's fault.
pub const PAUSE: Duration = Duration::from_secs(1);
/// After a pause, what is read for this long may have waited through it.
pub const BACKLOG_TIME: Duration = Duration::from_millis(500);
/// Peers that each tick looks at, so that no tick is long.
pub const SWEEP_PEERS: usize = 2048;
/// Ticks within which every peer is looked at, however many there are.
pub const SWEEP_TICKS: usize = 5;
/// A peer that has missed two reports is neither introduced nor connected to anybody.
pub const STALE_AFTER: Duration = Duration::from_millis(2500);
/// Seconds that a longer round trip is taken to be, so that one bad path cannot widen searches.
pub const MAX_RTT: f64 = 2.0;
/// Connections that have yet to join.
pub const MAX_PENDING: usize = 8192;
/// Shards in a cluster, which are linked all to all. Members beyond this are ignored.
pub const MAX_SHARDS: usize = 256;

// What one peer may cost. Bursts allow for the backlog after a pause.

/// Messages. Past this the peer is expelled, because a reliable message cannot just be dropped.
pub const MESSAGES: Bucket = Bucket::new(2000.0, 4000.0);
/// Relayed datagrams are dropped once less than this is left of that, so that they expel nobody.
pub const RELAY_MESSAGE_RESERVE: f64 = 2000.0;
/// Bytes that count as one more message, since long ones take longer.
pub const BYTES_PER_MESSAGE: f64 = 1024.0;
/// Messages that a change of subscriptions counts as, since every shard hears of it.
pub const SUBSCRIPTION_COST: f64 = 10.0;
/// Messages that a join counts as, since it starts a wide search and a connectivity check.
pub const JOIN_COST: f64 = 200.0;
/// Malformed messages. An honest peer sends none.
pub const MALFORMED: Bucket = Bucket::new(1.0, 32.0);
/// Reports, each of which starts a search.
pub const REPORTS: Bucket = Bucket::new(30.0, 60.0);
/// Requests for a connectivity check, which reads every list.
pub const CHECKS: Bucket = Bucket::new(10.0, 20.0);
/// How long a check is put off for a peer that asks more often.
pub const CHECK_PENALTY: Duration = Duration::from_secs(1);
/// Calls and lookups, which may each involve other shards or many peers.
pub const REQUESTS: Bucket = Bucket::new(100.0, 400.0);
/// Cards in the answers to its lookups: 16 of the largest audiences a second.
pub const CARDS: Bucket = Bucket::new(4096.0, 8192.0);
/// Items searched that count as one card, so that one peer's lookups cannot use up the total.
pub const WORK_PER_CARD: usize = 16;
/// Introductions to one peer, and of one peer. Each may bring a dial. The burst is a full list.
pub const INTRODUCTIONS: Bucket = Bucket::new(128.0, 1024.0);
/// A peer may receive this many senders' relay rates, so that one sender cannot shut others out.
pub const RELAY_SENDERS: f64 = 4.0;
/// The least bytes a second that such a rate counts as, since calls pass even with relaying off.
pub const LEAST_RELAY_RATE: f64 = 16_000.0;
/// Bytes of a page's WebRTC signals, each way. A link takes about 1,500, and the burst is for all of its links.
pub const SIGNALS: Bucket = Bucket::new(8000.0, 400_000.0);
/// Relayed datagrams for one receiver leave at least this far apart, and so share packets.
pub const RELAY_SPACING: Duration = Duration::from_millis(20);

// What all peers together may cost: about what one core can do.

/// Bytes of all pages' signals.
pub const TOTAL_SIGNALS: Bucket = Bucket::new(4e6, 16e6);
/// Reports.
pub const TOTAL_REPORTS: Bucket = Bucket::new(400_000.0, 400_000.0);
/// Introductions.
pub const TOTAL_INTRODUCTIONS: Bucket = Bucket::new(200_000.0, 400_000.0);
/// Calls and relayed messages that go to every shard, for want of knowing the right one.
pub const BROADCASTS: Bucket = Bucket::new(1000.0, 2000.0);
/// Cells and items looked at in searches for neighbours.
pub const SEARCH_WORK: Bucket = Bucket::new(8e6, 8e6);
/// The same in searches for subscribers.
pub const LOOKUP_WORK: Bucket = Bucket::new(2e6, 2e6);
/// Items that each result of a search counts as, since it is sorted and sent.
pub const WORK_PER_RESULT: usize = 8;
/// Items that one search may look at: two full lists.
pub const SEARCH_BUDGET: usize = 2048;
/// The same once the total is used up. In a crush searches get shallower, but never stop.
pub const CRUSH_SEARCH_BUDGET: usize = 96;

// Introductions.

/// Beyond the report interval, until an introduction made at the next report would arrive.
pub const REPORT_SLACK: Wait = Wait::new(0.5, 0.15);
/// How many of its nearest a newcomer is told of, however far they are, so that it is connected.
pub const NEAREST: usize = 6;
/// In a crowd, this many of the nearest that a peer does not list are repeated without waiting their turn.
pub const NEAREST_UNLINKED: usize = 24;
/// Once the total allowance is down to this, a peer is told of others only at its own reports, nearest
/// first. Otherwise a crowd would all hear of the same few reporters, and all dial them.
pub const INTRODUCTION_RESERVE: f64 = 100_000.0;
/// Seconds by which a meeting must have come forward to be worth another introduction.
pub const SOONER: f64 = 0.1;
/// A change of velocity of this share of the reach a second is a turn, which voids predictions.
pub const TURN: f64 = 0.1;
/// Repeats of an ignored introduction before the wait doubles. The first may just have been lost.
pub const REPEATS_PER_DOUBLING: u8 = 2;
/// The most seconds between repeats outside a crowd. Until they link, peers show each other by the last one.
pub const SLOWEST_REPEAT: f64 = 1.5;
/// Seconds of travel that the grid's cells are sized for: a typical search's look ahead.
pub const GRID_LOOKAHEAD: f64 = 1.5;
/// The least items that a search for the nearest looks at in each layer of the grid.
pub const NEAREST_BUDGET: usize = 64;
/// The factor by which that search widens each time, so that it takes few rounds.
pub const NEAREST_WIDENING: f64 = 3.0;

// Crowds.

/// A crowd forms once so many are within one peer's sight. A home uplink carries links to about 60 characters.
pub const CROWD_FORMS: usize = 96;
/// Its first members are sought within so many sights of that peer.
pub const CROWD_SEARCH_SIGHTS: f64 = 2.0;
/// It ends once fewer than this are within one sight of its centre.
pub const CROWD_ENDS: usize = 48;
/// But not within this long of forming, in which other shards send their peers.
pub const CROWD_GATHERING: Duration = Duration::from_secs(4);
/// A peer that is sent to a crowd's shard is introduced to nobody for this long, or all the members would dial it.
pub const CROWD_PASSAGE: Duration = Duration::from_secs(3);
/// Other shards send peers to a crowd only while it and its shard have room for so many more.
pub const CROWD_SPARE_SEATS: usize = 64;
/// A peer joins within so many sights of a crowd's edge, and leaves beyond so many.
pub const CROWD_MARGINS: (f64, f64) = (1.0, 1.6);
/// A member sees at least this share of what the crowd's founder did.
pub const CROWD_SIGHT_SHARE: f64 = 0.5;
/// Crowds in one world. Each report is compared with all of them.
pub const MAX_CROWDS: usize = 256;
/// The rows halve once the members would fill no more than this share of the smaller grid.
pub const ROWS_SHRINK: f64 = 0.6;
/// Between a crowd's news, so that those who come together are announced together.
pub const CROWD_NEWS_SPACING: Duration = Duration::from_millis(150);
/// Between reviews of who belongs to a crowd, each of which sends samples.
pub const CROWD_REVIEW: Duration = Duration::from_millis(950);
/// The least time between a member's searches for neighbours outside its crowd.
pub const CROWD_SEARCH_SPACING: Duration = Duration::from_millis(900);
/// The seats that a peer may be given, since each costs a list of the whole crowd.
pub const SEATINGS: Bucket = Bucket::new(0.1, 4.0);
/// The bytes of states that each member is sent. The burst is a short first state of each of 2,000.
pub const CROWD_STATES: Bucket = Bucket::new(1000.0, 128_000.0);
/// Bytes that a state counts for beyond its data.
pub const STATE_OVERHEAD: usize = 8;
/// One in so many members is sampled at each review, but no more than one of each row.
pub const MEMBERS_A_SAMPLE: usize = 30;
/// A sample is rounded by this share of its subject's sight.
pub const SAMPLE_GRAIN: f64 = 0.002;

// Connectivity.

/// The least time between checks, so that a step of zero does not spin.
pub const CHECK_SPACING: Duration = Duration::from_millis(1);
/// The same for each peer in the cluster, which holds checks to a tenth of a core or so.
pub const CHECK_SPACING_PER_PEER: Duration = Duration::from_micros(50);
/// The same with introductions: a repair is not urgent, and needs time to show in the lists.
pub const CHECK_SPACING_WITH_INTRODUCTIONS: Duration = Duration::from_secs(1);
/// In a cluster it is then stretched until surveys hold so many peers a second, to spare bytes…
pub const SURVEYED_A_SECOND: u32 = 250;
/// …but no further than this.
pub const LONGEST_SURVEY_SPACING: Duration = Duration::from_secs(4);
/// With introductions, the time that a joiner is given to find its neighbours unaided.
pub const SETTLING: Duration = Duration::from_secs(2);
/// A check runs this often even if nobody asks, in case a request or a repair was lost.
pub const ROUTINE_CHECK: Duration = Duration::from_secs(10);
/// How often the checker asks for surveys while it wants them. They come for twice as long.
pub const SURVEY_RENEWAL: Duration = Duration::from_secs(1);
/// Links to other shards' peers in a survey, for each peer. Honest ones are far fewer.
pub const BRIDGES_PER_PEER: usize = 16;
/// Such links that even the smallest survey may hold.
pub const SPARE_BRIDGES: usize = 4096;
/// Items taken from one shard's survey, for each peer that a shard may serve.
pub const SURVEY_ITEMS_PER_PEER: usize = 32;
/// The least peers that this is reckoned for, since another shard's limit may be higher than ours.
pub const LEAST_SURVEYED_PEERS: usize = 1024;
/// MST edges that are compared with the lists at a time, so that peers are served in between.
pub const REPAIR_BATCH: usize = 256;
/// The time between such batches.
pub const REPAIR_PAUSE: Duration = Duration::from_millis(1);
/// Peers that a shard may serve for each part of a tree that may wait: about a dozen whole trees.
pub const PEERS_PER_WAITING_TREE: usize = 64;
/// Parts of trees that may wait beyond that, and beyond one for each world.
pub const SPARE_WAITING_TREES: usize = 16;
/// Repairs that are kept for the live map.
pub const REPAIRS_KEPT: usize = 1024;
/// How long the live map is told of one.
pub const REPAIR_SHOWN: Duration = Duration::from_secs(10);

// Links between shards.

/// Between heartbeats.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// About so many go each second to the shards that neither lead nor border on this one.
pub const DISTANT_HEARTBEATS: usize = 4;
/// A change of load by one part in this many is sent at once, so that hand-offs do not overshoot.
pub const LOAD_CHANGE: u32 = 8;
/// A shard that has missed two heartbeats is given no peers, zones or messages.
pub const SUSPECT_AFTER: Duration = Duration::from_millis(2500);
/// A link or a dial that has been silent for this long is started afresh.
pub const LINK_TIMEOUT: Duration = Duration::from_secs(5);
/// The wait before dialling again. Shards are few, so there is no need to back off.
pub const REDIAL: Duration = Duration::from_millis(300);
/// How long border news waits for more to share its packet.
pub const FLUSH_DELAY: Duration = Duration::from_millis(15);
/// Bytes of bulk messages to one shard, so that they neither overflow the link nor hold up news.
pub const BULK_RATE: Bucket = Bucket::new(4e6, 256e3);
/// Bytes of bulk messages that wait for one shard. Past it, the link starts afresh.
pub const MAX_QUEUED: usize = 128 << 20;
/// Other shards that a peer is told of, which is enough to outlast the loss of a machine.
pub const FALLBACKS: usize = 8;
/// How long word of where a peer is served holds. It may be handed off at any time.
pub const ROUTE_LIFE: Duration = Duration::from_secs(2);
/// Such routes. A full table is emptied, and fills again by broadcasts.
pub const MAX_ROUTES: usize = 65_536;
/// How long subscriptions outlive a link that ended without a leave, in case the peer comes back.
pub const SUBSCRIPTION_LINGER: Duration = Duration::from_secs(20);

// Lines to large groups.

/// One peer's lines may cost this many times its relay rate: a short one to 5,000 every two seconds.
pub const LINE_RATES: f64 = 4.0;
/// Bytes that a line counts for beyond its data.
pub const LINE_OVERHEAD: usize = 80;
/// Bytes of kept lines beyond which more must wait. Twice that fits a link's backlog.
pub const MAX_LOG: usize = 1 << 20;
/// For this long after a restart, a shard that is missing puts lookups off. Peers give up after 10 s.
pub const MISSING_SHARD_PATIENCE: Duration = Duration::from_secs(4);
/// Messages that each line sent to a returning member counts as, so that rejoining is no cheap flood.
pub const CATCH_UP_COST: f64 = 0.05;
/// The most members that an author is told by name to have missed one line.
pub const NAMED_MISSES: usize = 8;
/// A member also gets the lines of this long before it went away, which may have been on their way.
pub const CATCH_UP_MARGIN: Duration = Duration::from_secs(5);

// Borders.

/// The least and the most seconds between advertisements of where a shard's peers are.
pub const ADVERTISE: (f64, f64) = (1.0, 8.0);
/// Within those, the next is due when a peer has travelled this share of its reach…
pub const ADVERTISE_TRAVEL: f64 = 0.5;
/// …leaving out the fastest one in so many, which are advertised on their own.
pub const FASTEST_ONE_IN: usize = 10;
/// A patch for a distant shard is widened by the first of these multiples of its range that keeps it
/// distant, so that neither a newcomer nor a walk is soon news there.
pub const DISTANT_MARGINS: [f64; 4] = [2.0, 1.0, 0.5, 0.2];
/// A distant shard is spared an advertisement only while it holds no more patches than this, since all are compared.
pub const MOST_PATCHES_LEFT_STANDING: usize = 32;
/// A distant patch is tried with so many of the last merged ones.
pub const MERGES_TRIED: usize = 4;
/// Other shards' idea of a border peer's place may be off by this share of its reach, a second ahead.
pub const MIRROR_TOLERANCE: f64 = 0.01;
/// Beyond this share they are told at once, and not with the next heartbeat.
pub const MIRROR_URGENCY: f64 = 0.05;
/// So they are of any peer that travels more than this share of its reach in a second.
pub const MIRROR_SLOW: f64 = 0.1;
/// They ask for a new description after this long, in case one was lost with a link or in a pause.
pub const MIRROR_REFRESH: Duration = Duration::from_secs(30);
/// Their idea of its round trip may be off by so many seconds.
pub const MIRROR_RTT_TOLERANCE: f64 = 0.03;
/// A patch allows for this multiple of a peer's travel until the next, so that it may speed up.
pub const PATCH_TRAVEL: f64 = 1.2;
/// It also allows for this share of the peer's reach, so that one at rest may set off.
pub const PATCH_MARGIN: f64 = 0.2;
/// Patches are made coarser until there are about this many.
pub const PATCHES_WANTED: usize = 128;
/// More for each world, since worlds share no patches.
pub const PATCHES_PER_WORLD: usize = 4;
/// They are made finer below one part in this many, which is more than one step multiplies them by.
pub const PATCHES_SLACK: usize = 6;
/// The most doublings of a patch's width. Past that it would draw most of the world's reports.
pub const MAX_COARSENESS: i32 = 8;
/// Urgent patches in a second. More bring the next advertisement forward.
pub const MAX_URGENT: usize = 2048;
/// Reports that a patch may draw from one shard in a second, or one giant would have the whole world mirrored.
pub const REPORTS_PER_PATCH: u32 = 128;
/// More for each peer in the patch.
pub const REPORTS_PER_PATCH_PEER: u32 = 32;
/// A search among patches has this many budgets, since those of all shards may overlap.
pub const PATCH_SEARCH_BUDGETS: usize = 4;

// Zones and hand-offs.

/// Between plans of the zone map.
pub const PLAN_INTERVAL: Duration = Duration::from_secs(1);
/// How long a new leader waits to hear from every member before it plans without some.
pub const LEADER_WAIT: Duration = Duration::from_secs(3);
/// Zones in a map, which keeps its record in etcd under 100 kB.
pub const MAX_ZONES: usize = 8192;
/// No zone splits below one part in this many of a shard's even share. Finer ones only swell the map.
pub const ZONES_PER_SHARD: f64 = 32.0;
/// Zones merge at this share of the capacity, so that a crowd near the limit does not flap.
pub const MERGE_SHARE: f64 = 0.5;
/// How long they must stay that sparse first.
pub const MERGE_DELAY: Duration = Duration::from_secs(3);
/// Static zones that do not share out evenly are at least this many a shard, to be nearly even.
pub const STATIC_ZONES_PER_SHARD: usize = 4;
/// The peers that a zone's owner serves there count this many times over, so that owners do not flap.
pub const OWNER_WEIGHT: f64 = 2.0;
/// Added to the share of its peers that a shard's zones hold so far, which divides its claim to more.
pub const CLAIM_DAMPING: f64 = 0.5;
/// A zone is mixed if no shard serves this share of its peers.
pub const MIXED_SHARE: f64 = 0.4;
/// A shard sheds load only above this multiple of a zone's capacity, so small worlds keep to one.
pub const OVERLOAD: f64 = 1.25;
/// It must also serve this multiple of the other's peers, since each hand-off is a handshake.
pub const IMBALANCE: f64 = 1.5;
/// How long a zone that was transferred for balance keeps its new owner, while its peers follow.
pub const TRANSFER_HOLD: Duration = Duration::from_millis(1500);
/// How far outside its shard's zones a peer may walk, as a share of its sight, so it does not flap.
pub const HANDOFF_MARGIN: f64 = 0.5;
/// The margin is at most this share of the world's width, and at least this share of the zone's.
pub const HANDOFF_MARGIN_SHARE: f64 = 1.0 / 16.0;
/// How long it must stay beyond the margin, so that cutting a corner moves nobody.
pub const HANDOFF_DELAY: Duration = Duration::from_secs(2);
/// How long a peer stays before it is passed on for balance, so that its last move is counted.
pub const LEAST_STAY: Duration = Duration::from_secs(1);
/// How long a peer has to carry out an order before it may get another: a dial's timeout and more.
pub const HANDOFF_TIMEOUT: Duration = Duration::from_secs(6);
/// Hand-offs under way from one shard, since each is a handshake.
pub const MAX_HANDOFFS: usize = 512;

/// How long a link stays open for its last message to arrive.
pub const LAST_WORDS: Duration = Duration::from_secs(2);
/// How long a peer that broke the rules is kept out.
pub const EXPULSION: Duration = Duration::from_secs(60);
/// The expulsions that the cluster and its peers are told of. Others hold on the one shard.
pub const ANNOUNCED_EXPULSIONS: Bucket = Bucket::new(1.0, 64.0);
/// Newcomers are told of removals for this long, which is longer than a pass counts among peers.
pub const REVOCATION_NEWS: Duration = Duration::from_secs(300);
/// How long after a restarted peer's join that of its earlier run may still turn up.
pub const STRAGGLING: Duration = Duration::from_millis(900);
/// Another shard's peer with the key of one of ours is a second copy once it has gone on for this long.
pub const RIVALRY: Duration = Duration::from_millis(1500);
/// The peers in one page of a listing, and the most pages that are awaited from other shards.
pub const PAGE: usize = 4096;
pub const MAX_QUERIES: usize = 1024;
/// A peer is listed as relayed for this long after it had a message relayed.
pub const RELAYED_LATELY: Duration = Duration::from_secs(10);

/// A peer may keep up so many times the speed limit, and be so many seconds of travel ahead of that.
/// The second covers reports that were held up, and then come together.
pub const SPEED_SLACK: (f64, f64) = (1.1, 5.0);
/// A player that has left has its whole allowance again after this long.
pub const ALLOWANCE_MEMORY: Duration = Duration::from_secs(60);
/// The most such players that are remembered.
pub const MAX_ALLOWANCES: usize = 1 << 18;
/// The teleports that a peer may make in a minute, and at once, unless the operator says otherwise.
pub const TELEPORTS_A_MINUTE: u32 = 6;
/// Two accounts of a peer's place may differ by so many of the witness's sights, and by so many
/// seconds of the peer's travel besides the age of its report.
pub const AUDIT_TOLERANCE: (f64, f64) = (0.1, 1.0);
/// The audits that a peer may ask for.
pub const AUDITS: Bucket = Bucket::new(2.0, 8.0);
/// The entries of each kind that a shard logs about peers.
pub const LOG_RATE: Bucket = Bucket::new(20.0, 200.0);

/// What a knock or a request for the list of worlds counts as, among a peer's messages.
pub const ROOMS_COST: f64 = 50.0;

/// The world's clock is set anew when the machine's differs by this much.
pub const CLOCK_JUMP: Duration = Duration::from_secs(2);

/// The wrong secrets and passwords that one address may try. Tries under way count too, so the
/// burst is also how many peers behind one router prove the secret at once.
pub const GUESSES: Bucket = Bucket::new(1.0, 64.0);
/// Those that all addresses together may try on one shard.
pub const TOTAL_GUESSES: Bucket = Bucket::new(100.0, 2048.0);
