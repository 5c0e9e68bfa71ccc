//! What every part of a shard works with: the time, the settings, the counters and the way out.

use std::collections::VecDeque;

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::{CloseCode, LinkId, Output},
    tuning::REJOIN_SETTLING,
    wire::{Capabilities, Fields, Message},
};

use super::{
    config::ShardConfig, limits::TotalLimits, logbook::Logbook, observe::ShardStats, pause::Pause,
};

pub struct Context {
    pub id: PeerId,
    pub config: ShardConfig,
    pub now: Time,
    pub started: Time,
    /// Whether a peer has come from another tracker, or from an earlier run of this one.
    pub has_taken_over: bool,
    pub out: Outbox,
    pub stats: ShardStats,
    pub limits: TotalLimits,
    pub pause: Pause,
    pub logbook: Logbook,
}

impl Context {
    /// Whether subscribers that were there before this shard started may still be on their way to it.
    pub fn awaits_subscribers(&self) -> bool {
        self.has_taken_over && self.now < self.started + REJOIN_SETTLING
    }

    pub fn announce_capabilities(&mut self, link: LinkId) {
        let relay_rate = self.config.relay_rate.min(self.config.total_relay_rate);
        let fields = Fields::default().with(Fields::RELAY_RATE, &relay_rate);
        let mut fields =
            self.config.ipv4.iter().fold(fields, |all, ip| all.with(Fields::TRACKER_IPV4, ip));
        if self.config.gives_passes() {
            fields = fields.with(Fields::PASSES, &!self.config.credentials.issuers.is_empty());
        }
        if self.config.audits {
            fields = fields.with(Fields::AUDITS, &());
        }
        self.out.reliable(link, &Message::Capabilities(Capabilities::ALL, fields));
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

    pub fn datagram(&mut self, link: LinkId, message: &Message) {
        self.push(Output::Datagram(link, message.encode()));
    }

    pub fn reliable(&mut self, link: LinkId, message: &Message) {
        self.push(Output::Message(link, message.encode()));
    }

    pub fn close(&mut self, link: LinkId, code: CloseCode) {
        self.push(Output::Close(link, code));
    }
}
