//! One tracker shard, as a state machine with no socket, clock or task.

mod admission;
mod border;
mod cluster;
mod config;
mod connectivity;
pub mod grid;
mod introduce;
mod limits;
mod observe;
mod relay;
mod requests;
mod roster;
mod subscribers;
mod zones;

use std::{collections::VecDeque, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    table::Table,
    time::Time,
    transport::{CloseCode, Input, LinkId, Output, Protocol},
    wire::{Message, REPORT_PATIENCE},
};

use self::{
    admission::Connection, border::Border, cluster::Cluster, connectivity::Connectivity,
    limits::TotalLimits, relay::Routes, roster::Roster, subscribers::Subscribers, zones::Zones,
};
pub use self::{
    config::{MAX_SHARDS, Member, ShardConfig, Zoning},
    connectivity::minimum_spanning_tree,
    observe::{PeerSnapshot, Repair, ShardStats, Snapshot},
    zones::{MapError, StaleMap, Zone, ZoneMap},
};

/// How often housekeeping runs.
const TICK: Duration = Duration::from_millis(100);
/// A tick this late means that the process was not running.
const PAUSE: Duration = Duration::from_secs(1);

/// One shard of a tracker. Drive it through [`Protocol`].
///
/// It is alone, and its own leader, until [`Self::set_cluster`] says otherwise. Membership and the
/// zone map are kept by the driver: after each batch of calls it asks [`Self::take_proposal`],
/// commits what it gets by compare-and-swap on the epoch, and gives every shard the result
/// through [`Self::set_map`].
pub struct Shard {
    id: PeerId,
    config: ShardConfig,
    now: Time,
    next_tick: Time,
    /// Nobody is given up for silence before this, because it was we who were not listening.
    patient_until: Time,
    stopped: bool,
    out: Outbox,
    stats: ShardStats,
    limits: TotalLimits,
    strangers: Table<LinkId, Connection>,
    roster: Roster,
    connectivity: Connectivity,
    subscribers: Subscribers,
    routes: Routes,
    cluster: Cluster,
    border: Border,
    zones: Zones,
}

impl Shard {
    /// A shard with no peers, whose key has the id `id`.
    pub fn new(now: Time, id: PeerId, config: ShardConfig) -> Self {
        Self {
            id,
            now,
            next_tick: now,
            patient_until: now,
            stopped: false,
            out: Outbox::default(),
            stats: ShardStats::default(),
            limits: TotalLimits::new(&config),
            strangers: Table::default(),
            roster: Roster::default(),
            connectivity: Connectivity::default(),
            subscribers: Subscribers::default(),
            routes: Routes::default(),
            cluster: Cluster::new(id),
            border: Border::default(),
            zones: Zones::new(now, config.world),
            config,
        }
    }

    /// The id of this shard's key.
    pub fn id(&self) -> PeerId {
        self.id
    }

    /// Closes every link as a clean stop, so that peers turn to another shard at once.
    pub fn stop(&mut self, now: Time) {
        self.wake(now);
        self.set_cluster(now, Vec::new(), None);
        while let Some((&id, _)) = self.roster.residents.last() {
            self.dismiss(id, CloseCode::Left);
        }
        for (link, _) in self.strangers.drain(..) {
            self.out.close(link, CloseCode::Left);
        }
        self.stopped = true;
    }

    fn wake(&mut self, now: Time) {
        self.now = now;
        if now > self.next_tick + PAUSE {
            self.patient_until = now + REPORT_PATIENCE;
            self.next_tick = now;
            self.cluster.excuse_silence(now);
        }
    }

    fn tick(&mut self) {
        self.expire_strangers();
        self.sweep_residents();
        self.roster.expire_visitors(self.now);
        self.subscribers.expire(self.now);
        self.tend_cluster();
        self.tend_border();
        self.tend_zones();
        self.tend_surveys();
    }
}

impl Protocol for Shard {
    fn handle(&mut self, now: Time, input: Input) {
        self.wake(now);
        match input {
            Input::Connected { link, .. } if self.stopped => self.out.close(link, CloseCode::Left),
            _ if self.stopped => {}
            Input::Connected { link, id, addr, rtt, binding } => {
                self.on_connected(Connection { link, id, addr, rtt, binding, since: now });
            }
            Input::Datagram(link, bytes) => self.on_bytes(link, &bytes, false),
            Input::Message(link, bytes) => self.on_bytes(link, &bytes, true),
            Input::Path { link, addr, rtt } => self.on_path(link, addr, rtt),
            Input::Closed(link, cause) => self.on_closed(link, &cause),
            Input::Done(result) => self.on_done(result),
        }
    }

    fn handle_timeout(&mut self, now: Time) {
        self.wake(now);
        if self.stopped {
            return;
        }
        if now >= self.next_tick {
            self.next_tick = now + TICK;
            self.tick();
        }
        self.survey_if_due();
        self.repair_some();
        self.flush_siblings_if_due();
    }

    fn poll_output(&mut self) -> Option<Output> {
        self.out.0.pop_front()
    }

    fn poll_timeout(&self) -> Option<Time> {
        let deadline = self.next_tick.min(self.connectivity.deadline()).min(self.cluster.flush_at);
        (!self.stopped).then_some(deadline.max(self.now))
    }
}

/// What the driver has yet to do.
#[derive(Default)]
struct Outbox(VecDeque<Output>);

impl Outbox {
    fn datagram(&mut self, link: LinkId, message: &Message) {
        self.0.push_back(Output::Datagram(link, message.encode()));
    }

    fn reliable(&mut self, link: LinkId, message: &Message) {
        self.0.push_back(Output::Message(link, message.encode()));
    }

    fn close(&mut self, link: LinkId, code: CloseCode) {
        self.0.push_back(Output::Close(link, code));
    }
}
