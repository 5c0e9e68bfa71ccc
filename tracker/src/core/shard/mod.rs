//! One shard: its parts, its timers, and the contract with a driver.
//!
//! The modules in here are the only ones that see the parts side by side, and keep them in step.

mod admission;
mod audit;
mod controls;
mod dispatch;
mod gate;
mod inspection;
mod operator;
mod registry;
mod whereabouts;

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::{CloseCode, Input, Output, Protocol},
    wire::{FromTracker, REPORT_PATIENCE, shard::ShardMessage},
    world_clock::WorldClock,
};

pub use self::registry::{Mark, ObjectSnapshot, WorldObjects};
use super::{
    access::Access,
    border::Border,
    cluster::{Cluster, Heartbeats, LinkChange},
    config::{Member, ShardConfig},
    connectivity::{Connectivity, Repairs},
    context::Context,
    crowds::Crowds,
    handoff::Handoffs,
    lines::{Lines, Log},
    lobby::{Connection, Lobby},
    planning::{Planning, StaleMap},
    queries::Queries,
    registry::{Proxy, ProxyState, RegistryHost, Secrets},
    relay::{DueBundles, Forwarder, Routes},
    roster::Roster,
    speed::Allowances,
    subscribers::Subscribers,
};
use crate::{
    tuning::{CLOCK_JUMP, PAUSE, TICK},
    zones::ZoneMap,
};

/// One shard of a tracker. Drive it through [`Protocol`].
///
/// It is alone, and its own leader, until [`Self::set_cluster`] says otherwise. Membership and the
/// zone map are kept by the driver: after each batch of calls it asks [`Self::take_proposal`],
/// commits what it gets by compare-and-swap on the epoch, and gives every shard the result
/// through [`Self::set_map`].
pub struct Shard {
    cx: Context,
    lobby: Lobby,
    access: Access,
    roster: Roster,
    cluster: Cluster,
    heartbeats: Heartbeats,
    border: Border,
    connectivity: Connectivity,
    repairs: Repairs,
    crowds: Crowds,
    subscribers: Subscribers,
    log: Log,
    routes: Routes,
    due_bundles: DueBundles,
    planning: Planning,
    handoffs: Handoffs,
    allowances: Allowances,
    clock: WorldClock,
    /// What that read at the last tick.
    last_reading: Option<(Time, Duration)>,
    host: RegistryHost,
    proxied: ProxyState,
    queries: Queries,
    next_tick: Time,
    /// Nobody is given up for silence before this, because it was we who were not listening.
    patient_until: Time,
    stopped: bool,
}

impl Shard {
    /// A shard with no peers, whose key has the id `id`.
    pub fn new(now: Time, id: PeerId, config: ShardConfig) -> Self {
        let map = ZoneMap::new(config.bounds());
        Self {
            cx: Context::new(now, id, config),
            lobby: Lobby::default(),
            access: Access::default(),
            roster: Roster::default(),
            cluster: Cluster::of_one(id),
            heartbeats: Heartbeats::default(),
            border: Border::default(),
            connectivity: Connectivity::new(now),
            repairs: Repairs::default(),
            crowds: Crowds::default(),
            subscribers: Subscribers::default(),
            log: Log::default(),
            routes: Routes::default(),
            due_bundles: DueBundles::default(),
            planning: Planning::new(now, map),
            handoffs: Handoffs::default(),
            allowances: Allowances::default(),
            clock: WorldClock::new(now, now - Time::EARLIEST),
            last_reading: None,
            host: RegistryHost::new(
                now,
                Secrets {
                    seed: std::array::from_fn(|at| <[u8; 16]>::from(id)[at % 16]),
                    salt: [0; 32],
                },
            ),
            proxied: ProxyState::default(),
            queries: Queries::default(),
            next_tick: now,
            patient_until: now,
            stopped: false,
        }
    }

    /// The id of this shard's key.
    pub fn id(&self) -> PeerId {
        self.cx.id
    }

    /// Sets the world's clock, as the time since 1970. In a cluster every shard follows the leader's.
    pub fn set_clock(&mut self, now: Time, time: Duration) {
        self.clock = WorldClock::new(now, time);
    }

    /// Follows the machine's clock if that has been set, or has run on through a suspend.
    ///
    /// A shard that has another for its leader follows that one's instead.
    pub fn follow_clock(&mut self, now: Time, time: Duration) {
        let Self { cx, cluster, clock, .. } = self;
        if cluster.acting_leader(cx) == cx.id && clock.at(now).abs_diff(time) > CLOCK_JUMP {
            tracing::info!(
                "the machine's clock has jumped by {} s",
                clock.at(now).abs_diff(time).as_secs()
            );
            self.set_clock(now, time);
        }
    }

    /// Closes every link as a clean stop, so that peers turn to another shard at once.
    pub fn stop(&mut self, now: Time) {
        self.set_cluster(now, Vec::new(), None);
        while let Some(id) = self.roster.last() {
            admission::dismiss(self, id, CloseCode::Left);
        }
        self.lobby.close_all(&mut self.cx);
        self.stopped = true;
    }

    /// Says who is in the cluster and who leads it. `members` may include this shard.
    ///
    /// Only a member's key is accepted as a shard's.
    pub fn set_cluster(&mut self, now: Time, members: Vec<Member>, leader: Option<PeerId>) {
        self.wake(now);
        if self.cluster.leader() != leader {
            self.proxy().on_new_leader();
            self.cluster.set_leader(leader);
            self.heartbeats.send_soon();
            self.planning.change_leader(now);
        }
        if !self.stopped && self.cluster.set_members(&mut self.cx, members) {
            self.next_tick = now;
            self.access.update_signers(&self.cx, &self.cluster);
        }
        self.follow_links();
    }

    /// The latest zone map that this shard was given.
    pub fn map(&self) -> &ZoneMap {
        self.planning.map()
    }

    /// Takes a committed map, if its epoch is later than that of the present one.
    pub fn set_map(&mut self, now: Time, map: ZoneMap) -> Result<(), StaleMap> {
        self.wake(now);
        self.planning.set_map(map).map(|()| self.next_tick = now)
    }

    /// The map that the leader wants for the next epoch. One that is not committed is planned again.
    pub fn take_proposal(&mut self) -> Option<ZoneMap> {
        self.planning.take_proposal()
    }

    fn forwarder(&mut self) -> Forwarder<'_> {
        let Self { cx, cluster, roster, routes, due_bundles, .. } = self;
        Forwarder { cx, cluster, roster, routes, due: due_bundles }
    }

    fn lines(&mut self) -> Lines<'_> {
        let Self { cx, cluster, roster, subscribers, log, .. } = self;
        Lines { cx, cluster, roster, subscribers, log }
    }

    #[inline]
    fn proxy(&mut self) -> Proxy<'_> {
        let Self { cx, cluster, roster, host, proxied, clock, .. } = self;
        let clock_ms = clock.at(cx.now).as_millis() as u64;
        Proxy { cx, cluster, roster, host, state: proxied, clock_ms }
    }

    /// Tells the parts of links to other shards that have opened or ended.
    fn follow_links(&mut self) {
        while let Some(change) = self.cluster.take_change() {
            let Self { cx, cluster, subscribers, .. } = self;
            match change {
                LinkChange::Opened(shard) => {
                    cx.note_linked();
                    self.heartbeats.send(cx, cluster, &self.roster, self.planning.map(), &[shard]);
                    for subscriber in subscribers.of_shard(cx.id) {
                        cluster.queue(cx, shard, ShardMessage::Subscribed(subscriber.clone()));
                    }
                    self.lines().catch_up_shard(shard);
                    operator::on_linked(self, shard);
                }
                LinkChange::Lost(shard) => {
                    self.border.forget_shard(shard);
                    self.connectivity.forget_shard(shard);
                    self.connectivity.ask(cx.now);
                    subscribers.doubt(cx.now, shard);
                    self.host.registry_mut().into_iter().for_each(|it| it.on_shard_lost(shard));
                }
            }
        }
    }

    fn at(&mut self, now: Time) -> &mut Self {
        self.wake(now);
        self
    }

    fn wake(&mut self, now: Time) {
        self.cx.now = now;
        if now > self.next_tick + PAUSE {
            self.patient_until = now + REPORT_PATIENCE;
            let length = now - self.next_tick;
            self.log.excuse_pause(length);
            self.cx.excuse_pause(length);
            self.next_tick = now;
            self.cx.pause.end(now);
            self.cluster.excuse_silence(now);
        }
    }

    fn tick(&mut self, now: Time) {
        let may_expire = now > self.patient_until;
        self.access.close_due(&mut self.cx);
        operator::announce(self);
        self.cx.sum_up_log();
        self.cx.guesses.expire(now);
        self.lobby.tick(&mut self.cx, may_expire);
        admission::sweep(self, may_expire);
        self.roster.expire_border_peers(now);
        self.crowds.tick(&mut self.cx, &self.cluster, &mut self.roster, &self.clock);

        for (member, since) in self.subscribers.expire(now) {
            self.lines().on_lapsed(&member, since);
        }
        self.log.expire(now);
        self.proxy().tick(!may_expire);
        self.cluster.tick(&mut self.cx);
        if self.cluster.alive(now).count() < self.cluster.siblings().len() {
            self.cx.note_missing_shard();
        }
        self.follow_links();
        let Self { cx, cluster, roster, planning, .. } = self;
        // What is sent each second goes with the heartbeats, to share their packets.
        let is_beat = self.heartbeats.is_due(now);
        self.border.tick(cx, cluster, roster, is_beat);
        if self.heartbeats.tick(cx, cluster, roster, planning.map(), self.host.has_belongings()) {
            planning.plan(cx, cluster, roster);
        }
        self.handoffs.expire(now);
        self.allowances.expire(now);
        planning.tick(cx, cluster, roster);
        self.connectivity.tick(cx, cluster, roster);
        if let Some(link) = cluster.ready_link(cluster.acting_leader(cx))
            && let Some(asked) = self.clock.request(now, true)
        {
            cx.out.datagram(link, &ShardMessage::ClockRequest(asked));
        }
        self.announce_clock_jump(now);
    }

    /// Those who follow our clock read it only every few seconds, and their requests have deadlines by it.
    fn announce_clock_jump(&mut self, now: Time) {
        let time = self.clock.at(now);
        let expected =
            self.last_reading.replace((now, time)).map(|(then, read)| read + (now - then));
        if expected.is_none_or(|it| it.abs_diff(time) <= CLOCK_JUMP) {
            return;
        }
        let Self { cx, cluster, roster, .. } = self;
        roster.peers().for_each(|peer| cx.out.reliable(peer.link, &FromTracker::ClockJumped));
        if cluster.acting_leader(cx) == cx.id {
            cluster
                .ids()
                .into_iter()
                .for_each(|shard| cluster.send(cx, shard, ShardMessage::ClockJumped));
        }
    }
}

impl Protocol for Shard {
    fn handle(&mut self, now: Time, input: Input) {
        self.wake(now);
        match input {
            Input::Connected { link, .. } if self.stopped => {
                self.cx.out.close(link, CloseCode::Left)
            }
            _ if self.stopped => {}
            Input::Connected { link, id, addr, rtt, binding } => {
                admission::on_connected(
                    self,
                    Connection { link, id, addr, rtt, binding, since: now },
                );
            }
            Input::Datagram(link, bytes) => dispatch::on_bytes(self, link, &bytes, false),
            Input::Message(link, bytes) => dispatch::on_bytes(self, link, &bytes, true),
            Input::Path { link, addr, rtt } => admission::on_path(self, link, addr, rtt),
            Input::Closed(link, cause) => admission::on_closed(self, link, &cause),
            Input::Done(result) => {
                let Self { cx, cluster, roster, connectivity, repairs, .. } = self;
                connectivity.on_done(cx, cluster, roster, repairs, result);
            }
        }
        self.follow_links();
    }

    fn handle_timeout(&mut self, now: Time) {
        self.wake(now);
        if self.stopped {
            return;
        }
        if now >= self.next_tick {
            self.next_tick = now + TICK;
            self.tick(now);
        }
        let Self { cx, cluster, roster, connectivity, repairs, border, .. } = self;
        connectivity.survey_if_due(cx, cluster, roster);
        repairs.proceed(cx, cluster, roster);
        border.flush(cx, cluster, roster);
        self.due_bundles.send(cx, roster);
        self.follow_links();
    }

    fn poll_output(&mut self) -> Option<Output> {
        self.cx.out.pop()
    }

    fn poll_timeout(&self) -> Option<Time> {
        let Self { cx, cluster, connectivity, repairs, .. } = self;
        let timers =
            [repairs.due(), cluster.flush_at(), self.due_bundles.next()].into_iter().flatten();
        let deadline = timers.fold(self.next_tick.min(connectivity.survey_at()), Time::min);
        (!self.stopped).then_some(deadline.max(cx.now))
    }
}
