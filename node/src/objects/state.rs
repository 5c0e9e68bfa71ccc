//! The parts of a peer's objects, and when each of them runs.

use neighbourcast_shared::{
    geometry::Vec3,
    object::{Holder, ObjectId},
    table::Table,
    time::Time,
    wire::{objects::Exchange, registry::Request},
};

use super::{
    catalogue::Catalogue, checkpoints::Checkpoints, known::Known, letters::Letters,
    petitions::Petitions, slot::Snapshot, sources::Sources, streams::Streams, tuning::*,
};
use crate::{
    overlay::{Overlay, context::Context, peers::PeerHandle},
    tuning::{MAX_PEERS, SCHEDULER_PERIOD, TICK},
};

pub(crate) struct Objects {
    pub(super) catalogue: Catalogue,
    pub(super) petitions: Petitions,
    pub(super) checkpoints: Checkpoints,
    pub(super) streams: Streams,
    pub(super) sources: Sources,
    pub(super) letters: Letters,
    /// When to run before the next tick.
    pub due: Option<Time>,
    /// Whether who owns or sees what may have changed since the last run.
    must_rescan: bool,
}

impl Objects {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            catalogue: Catalogue::default(),
            petitions: Petitions::new(),
            checkpoints: Checkpoints::new(),
            streams: Streams::default(),
            sources: Sources::default(),
            letters: Letters::default(),
            due: None,
            must_rescan: false,
        })
    }

    fn run_by(&mut self, time: Time) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }

    pub(super) fn wake(&mut self, now: Time) {
        self.run_by(now + GATHERING);
    }

    pub fn rescan(&mut self, now: Time) {
        self.must_rescan = true;
        self.wake(now);
    }

    pub fn on_exchange(&mut self, overlay: &mut Overlay, from: PeerHandle, exchange: Exchange) {
        let (now, peer) = (overlay.cx.now, &overlay.peers[from]);
        match exchange {
            Exchange::Packet(packet) => self.on_packet(overlay, from, packet),
            Exchange::Watch(acks, mover) => self.streams.on_watch(overlay, from, &acks, mover),
            Exchange::Reset(stream) => {
                self.streams.on_reset(peer.id, stream);
                self.rescan(now);
            }
            Exchange::Letter(letter) => {
                let is_ours = self.holds(letter.object);
                self.letters.on_letter(overlay, from, letter, is_ours);
            }
            Exchange::LetterAck(object, seq) => {
                self.letters.on_ack(now, Holder::new(peer.id, peer.session), object, seq);
                self.wake(now);
            }
        }
    }

    /// Does what is due. A tick looks at everything, and a run between ticks only at what moves.
    pub fn run(&mut self, overlay: &mut Overlay, is_tick: bool) {
        let is_thorough = std::mem::take(&mut self.must_rescan) || is_tick;
        let (now, cx) = (overlay.cx.now, &mut overlay.cx);
        self.due = None;
        if is_tick {
            self.fail_overdue(cx, now);
            self.catalogue.expire(cx);
            self.catalogue.review(cx);
            self.letters.tick();
            self.stop_coasting(now);
        }
        let granted = |(id, known): (ObjectId, &Known)| Some((id, known.holding()?.grant?.epoch));
        self.petitions.attach(cx, || self.catalogue.owned().filter_map(granted).collect());
        if self.petitions.is_attached(cx) {
            self.checkpoints.run(cx, &self.petitions, &mut self.catalogue, false);
            self.petitions.pump(cx);
        }
        self.sources.run(overlay, &mut self.catalogue);
        self.letters.run(overlay, &self.catalogue);
        self.stream(overlay, is_thorough);
    }

    fn stop_coasting(&mut self, now: Time) {
        for holding in self.catalogue.known.values_mut().filter_map(Known::holding_mut) {
            if holding.coasts_until.take_if(|until| *until <= now).is_some() {
                holding.own.motion.set(now, holding.own.course(now).position, Vec3::ZERO);
            }
        }
    }

    fn stream(&mut self, overlay: &mut Overlay, is_thorough: bool) {
        let now = overlay.cx.now;
        let snapshots = self.catalogue.known.iter().filter_map(|(&id, known)| {
            let holding = known.holding()?;
            let course = holding.own.course(now);
            let is_active = course.velocity != Vec3::ZERO || now - holding.updated < 2 * TICK;
            (is_thorough || is_active).then_some((id, Snapshot { id, known, holding, course }))
        });
        let objects: Table<_, _> = snapshots.collect();
        if is_thorough {
            self.streams.rescan(overlay, &objects);
        }
        let has_waiting = self.streams.send(overlay, &objects);
        let stops = objects.values().filter_map(|it| it.holding.own.motion.stops());
        let retry = has_waiting.then_some(now + SCHEDULER_PERIOD);
        self.due = stops.filter(|&it| it > now).chain(retry).chain(self.due).min();
    }

    /// Hands everything back, with its last state.
    pub fn begin_leaving(&mut self, overlay: &mut Overlay) {
        let cx = &mut overlay.cx;
        if self.petitions.is_attached(cx) {
            self.checkpoints.run(cx, &self.petitions, &mut self.catalogue, true);
        }
        if self.petitions.is_wanted && cx.tracker.link.is_some() {
            self.petitions.push(Request::Leave, None);
        }
        self.run(overlay, false);
    }

    /// Whether a request or a message is under way.
    pub fn is_busy(&self) -> bool {
        !self.petitions.pending.is_empty() || self.letters.len() > 0
    }

    /// Fails all that is under way, since this peer has left.
    pub fn abandon(&mut self, cx: &mut Context) {
        self.fail_overdue(cx, Time::NEVER);
        if self.petitions.is_attached(cx) {
            self.petitions.pump(cx);
        }
        self.letters.abandon(&mut cx.events);
    }

    /// Whether every table is within its bound.
    pub fn is_bounded(&self) -> bool {
        let owned = self.catalogue.owned().count();
        self.catalogue.known.len() - owned <= MAX_KNOWN + owned.max(MAX_SLOTS)
            && self.streams.len().max(self.sources.len()) <= 2 * MAX_PEERS
            && self.petitions.pending.len() <= MAX_REQUESTS + MAX_SLOTS
            && self.letters.len() <= MAX_LETTERS.0
    }
}
