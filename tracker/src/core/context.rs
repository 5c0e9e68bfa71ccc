//! What every part of a shard works with: the time, the settings, the counters and the way out.

use std::{collections::VecDeque, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::{CloseCode, LinkId, Output},
    tuning::REJOIN_SETTLING,
    wire::Wire,
};

use super::{
    config::ShardConfig, guesses::Guesses, limits::TotalLimits, log_limits::LogLimits,
    observe::ShardStats, pause::Pause,
};
use crate::tuning::MISSING_SHARD_PATIENCE;

pub struct Context {
    pub id: PeerId,
    pub config: ShardConfig,
    pub now: Time,
    pub started: Time,
    /// Whether a peer has come from another tracker, or from an earlier run of this one.
    pub has_taken_over: bool,
    /// When it last lacked a link to another shard, and so that shard's subscribers, in its first seconds.
    last_incomplete: Time,
    paused_for: Duration,
    /// When a link to another shard last opened.
    last_linked: Option<Time>,
    pub out: Outbox,
    pub stats: ShardStats,
    pub limits: TotalLimits,
    pub guesses: Guesses,
    pub pause: Pause,
    pub log_limits: LogLimits,
}

impl Context {
    pub fn new(now: Time, id: PeerId, config: ShardConfig) -> Self {
        Self {
            id,
            limits: TotalLimits::new(&config),
            config,
            now,
            started: now,
            has_taken_over: false,
            last_incomplete: now,
            paused_for: Duration::ZERO,
            last_linked: None,
            out: Outbox::default(),
            stats: ShardStats::default(),
            guesses: Guesses::default(),
            pause: Pause::default(),
            log_limits: LogLimits::default(),
        }
    }

    /// Whether subscribers that were there before this shard started may still be on their way to it.
    pub fn awaits_subscribers(&self) -> bool {
        self.has_taken_over && self.now < self.last_incomplete + REJOIN_SETTLING
    }

    pub fn note_linked(&mut self) {
        self.last_linked = Some(self.now);
    }

    /// Whether another shard may have started, and given up waiting, without word of a peer that was away for this long.
    pub fn may_have_passed_by(&self, away: Duration) -> bool {
        away >= REJOIN_SETTLING && self.last_linked.is_some_and(|it| self.now - it <= away)
    }

    /// Nobody can reach a shard that does not run, so a pause does not count towards that wait.
    pub fn excuse_pause(&mut self, length: Duration) {
        self.last_incomplete += length;
        self.paused_for += length;
    }

    /// Prolongs that wait, since the missing shard may have restarted too.
    pub fn note_missing_shard(&mut self) {
        let is_settling = self.now < self.last_incomplete + REJOIN_SETTLING;
        if is_settling && self.now < self.started + self.paused_for + MISSING_SHARD_PATIENCE {
            self.last_incomplete = self.now;
        }
    }
}

/// What the driver has yet to do.
#[derive(Default)]
pub struct Outbox(VecDeque<Output>);

impl Outbox {
    pub fn push(&mut self, output: Output) {
        self.0.push_back(output);
    }

    pub fn pop(&mut self) -> Option<Output> {
        self.0.pop_front()
    }

    pub fn datagram(&mut self, link: LinkId, message: &impl Wire) {
        self.push(Output::Datagram(link, message.encode()));
    }

    pub fn reliable(&mut self, link: LinkId, message: &impl Wire) {
        self.push(Output::Message(link, message.encode()));
    }

    pub fn close(&mut self, link: LinkId, code: CloseCode) {
        self.push(Output::Close(link, code));
    }
}
