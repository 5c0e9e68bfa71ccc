//! Another shard, and the one authenticated link to it. The lesser id dials.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    table::Set,
    time::Time,
    transport::{Binding, LinkId, Output},
    wire::{
        Wire,
        shard::{Heartbeat, ShardMessage},
    },
};

use crate::{
    core::{config::Member, context::Context},
    tuning::{BULK_RATE, MAX_QUEUED, SUSPECT_AFTER},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkState {
    Down {
        retry_at: Time,
    },
    Dialling(LinkId),
    /// Our offer has yet to be answered.
    Proving(LinkId, Binding),
    Greeting(LinkId),
    Ready(LinkId),
}

pub struct Sibling {
    pub member: Member,
    pub(super) link: LinkState,
    pub heard: Time,
    /// Its silence counts only from then, since it has put off its next heartbeat.
    pub(super) quiet_until: Time,
    /// Since when the leader has said that it is silent, which voids that.
    pub(super) doubted_since: Option<Time>,
    /// When we have promised it our next.
    pub(super) beat_due: Time,
    /// Whether some of our peers are near its peers.
    pub is_bordering: bool,
    pub rtt: Duration,
    pub is_draining: bool,
    /// Whether the log last said that it answers.
    pub(super) was_alive: Option<bool>,
    /// Its last heartbeat.
    pub load: Heartbeat,
    /// Peers that we have ordered there and that its last heartbeat may not count.
    pub promised: u32,
    /// Border news for the next flush.
    pub seen: Set<PeerId>,
    pub gone: Vec<PeerId>,
    /// Bulk messages that wait for `pace`.
    queue: VecDeque<Bytes>,
    queued_bytes: usize,
    pace: Bucket,
}

impl Sibling {
    pub(super) fn new(now: Time, member: Member, retry_at: Time) -> Self {
        Self {
            member,
            link: LinkState::Down { retry_at },
            heard: now,
            quiet_until: now,
            doubted_since: None,
            beat_due: now,
            is_bordering: false,
            rtt: Duration::ZERO,
            is_draining: false,
            was_alive: None,
            load: Heartbeat::default(),
            promised: 0,
            seen: Set::default(),
            gone: Vec::new(),
            queue: VecDeque::new(),
            queued_bytes: 0,
            pace: BULK_RATE,
        }
    }

    pub(super) fn link_id(&self) -> Option<LinkId> {
        match self.link {
            LinkState::Down { .. } => None,
            LinkState::Dialling(link)
            | LinkState::Proving(link, _)
            | LinkState::Greeting(link)
            | LinkState::Ready(link) => Some(link),
        }
    }

    pub fn ready_link(&self) -> Option<LinkId> {
        self.link_id().filter(|&link| self.link == LinkState::Ready(link))
    }

    /// The peers that it serves, with those that we have ordered there.
    pub fn expected_peers(&self) -> u32 {
        self.load.peers.saturating_add(self.promised)
    }

    pub fn is_alive(&self, now: Time) -> bool {
        self.ready_link().is_some() && now <= self.silent_since() + SUSPECT_AFTER
    }

    pub(super) fn silent_since(&self) -> Time {
        self.heard.max(self.quiet_until.min(self.doubted_since.unwrap_or(Time::NEVER)))
    }

    /// Sends at once, if there is a link.
    pub fn send(&self, cx: &mut Context, message: ShardMessage) {
        if let Some(link) = self.ready_link() {
            cx.out.push(Output::Message(link, message.encode()));
        }
    }

    /// Queues a bulk message, and says whether the queue is still within its bound.
    pub(super) fn enqueue(&mut self, bytes: Bytes) -> bool {
        self.queued_bytes += bytes.len();
        self.queue.push_back(bytes);
        self.queued_bytes <= MAX_QUEUED
    }

    /// Sends the bulk messages that the pace allows, and says whether any still wait.
    pub(super) fn drain(&mut self, cx: &mut Context) -> bool {
        while let Some(link) = self.ready_link()
            && self.pace.available(cx.now) > 0.0
            && let Some(bytes) = self.queue.pop_front()
        {
            self.pace.charge(cx.now, bytes.len() as f64);
            self.queued_bytes -= bytes.len();
            cx.out.push(Output::Message(link, bytes));
        }
        !self.queue.is_empty()
    }
}
