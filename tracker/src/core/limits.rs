//! Every rate limit, by peer and in total.

use neighbourcast_shared::{bucket::Bucket, time::Time, transport::MAX_MESSAGE};

use super::ShardConfig;

/// The most connections that have yet to join.
pub const MAX_STRANGERS: usize = 8192;
/// Bytes that count as one more message, since long ones take longer.
pub const BYTES_PER_MESSAGE: f64 = 1024.0;
/// How many messages a change of subscriptions counts as, since every shard hears of it.
pub const SUBSCRIPTION_COST: f64 = 10.0;
/// How many messages a join counts as.
pub const JOIN_COST: f64 = 200.0;
/// Bytes charged for the packet around each relayed message.
pub const RELAY_OVERHEAD: usize = 64;

/// Introductions to one peer, or of one peer.
pub const INTRODUCTIONS: Bucket = Bucket::new(128.0, 512.0);

/// What one peer may ask of its shard. Bursts allow for the backlog after a pause.
#[derive(Clone, Copy)]
pub struct PeerLimits {
    /// Past this the peer is expelled, because a reliable message cannot just be dropped.
    pub messages: Bucket,
    /// Past this too.
    pub malformed: Bucket,
    pub reports: Bucket,
    pub checks: Bucket,
    /// Calls and lookups.
    pub questions: Bucket,
    /// Cards in the answers to its lookups.
    pub cards: Bucket,
    /// Introductions made to it.
    pub introduced_to: Bucket,
    /// Introductions made of it, each of which may bring it a dial.
    pub introduced_as: Bucket,
    pub relay_sent: Bucket,
    pub relay_received: Bucket,
}

impl PeerLimits {
    pub fn new(config: &ShardConfig) -> Self {
        let relay = f64::from(config.relay_rate);
        Self {
            messages: Bucket::new(2000.0, 4000.0),
            malformed: Bucket::new(1.0, 32.0),
            reports: Bucket::new(30.0, 60.0),
            checks: Bucket::new(10.0, 20.0),
            questions: Bucket::new(100.0, 400.0),
            cards: Bucket::new(4096.0, 8192.0),
            introduced_to: INTRODUCTIONS,
            introduced_as: INTRODUCTIONS,
            relay_sent: relay_bucket(relay),
            // More than one sender can use up. Calls draw on it even where relaying is off.
            relay_received: relay_bucket(4.0 * relay.max(16_000.0)),
        }
    }
}

/// What all peers together may ask of a shard.
pub struct TotalLimits {
    pub reports: Bucket,
    pub introductions: Bucket,
    pub relay: Bucket,
    /// Forwards sent to every shard, for want of knowing the right one.
    pub broadcasts: Bucket,
    /// Cells and items looked at in searches for neighbours.
    pub search_work: Bucket,
    /// The same, for subscribers.
    pub lookup_work: Bucket,
}

impl TotalLimits {
    pub fn new(config: &ShardConfig) -> Self {
        Self {
            reports: Bucket::new(400_000.0, 400_000.0),
            introductions: Bucket::new(200_000.0, 400_000.0),
            relay: relay_bucket(config.total_relay_rate.into()),
            broadcasts: Bucket::new(1000.0, 2000.0),
            search_work: Bucket::new(8e6, 8e6),
            lookup_work: Bucket::new(2e6, 2e6),
        }
    }

    /// How much the next search may look at. In a crush searches get shallower, but never stop.
    pub fn search_budget(&mut self, now: Time) -> usize {
        if self.search_work.available(now) > 0.0 { 2048 } else { 96 }
    }

    pub fn charge_search(&mut self, now: Time, work: usize) {
        if self.search_work.available(now) > 0.0 {
            self.search_work.charge(now, work as f64);
        }
    }
}

/// However low the rate, the largest message fits the burst; unless the rate is none at all.
fn relay_bucket(rate: f64) -> Bucket {
    Bucket::new(rate, if rate > 0.0 { rate.max(MAX_MESSAGE as f64) } else { 0.0 })
}
