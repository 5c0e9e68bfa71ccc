//! The peer as a state machine, which the QUIC driver and the virtual network both drive.

mod commands;
mod parcels;
mod publishing;
mod receipts;
mod receiving;
mod reporting;
mod settings;
mod state;
mod stats;
mod uplink;

use std::{fmt, net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    bucket::Bucket,
    id::{PeerId, WorldId},
    motion::Interest,
    time::Time,
    transport::{CloseCode, Input, Output, Protocol},
    wire::MAX_LOCAL_ADDRS,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::{
    parcels::Parcels,
    publishing::{Listening, Publications},
    receipts::Receipts,
    reporting::Reporter,
    state::OwnState,
    uplink::Uplink,
};
pub use self::{
    settings::{MIN_BUDGET, Settings, TrackerAddr},
    stats::Stats,
    uplink::{Refusal, TrackerFailure, TrackerState},
};
use crate::{
    error::InputError,
    overlay::{Me, Overlay, outbox::Outbox, own::Own},
    strategy::{Strategies, Strategy},
};

const TICK: Duration = Duration::from_millis(100);
const SWEEP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Life {
    Running,
    Leaving { by: Time },
    Left,
}

/// A deadline that recurs at a fixed phase.
#[derive(Clone, Copy, Debug)]
struct Beat {
    next: Time,
    period: Duration,
}

impl Beat {
    /// Whether it is due. Beats that were missed, as in a pause, are skipped and not made up.
    fn strike(&mut self, now: Time) -> bool {
        let due = now >= self.next;
        if due {
            let late = (now - self.next).as_micros() % self.period.as_micros();
            self.next = now + self.period - Duration::from_micros(late as u64);
        }
        due
    }
}

/// One peer. Besides [`Protocol`], any method that takes the time may queue output.
pub struct Peer {
    overlay: Overlay,
    /// None until a tracker has named it.
    strategy: Option<Box<dyn Strategy>>,
    strategy_text: String,
    strategies: Strategies,
    uplink: Uplink,
    reporter: Reporter,
    state: OwnState,
    parcels: Parcels,
    receipts: Receipts,
    listening: Listening,
    publications: Publications,
    messages: u64,
    life: Life,
    step: Beat,
    tick: Beat,
    sweep: Beat,
}

impl Peer {
    /// A peer that starts to join at once. `seed` must differ each time that the same key starts.
    pub fn new(
        now: Time,
        id: PeerId,
        seed: u64,
        trackers: Vec<TrackerAddr>,
        local: Vec<SocketAddr>,
        settings: Settings,
    ) -> Result<Self, InputError> {
        settings.check()?;
        let Settings { name, world, secret, at, sight, presence, step, budget, strategies } =
            settings;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        // Peers that start together must not step together.
        let phase: f64 = rng.random();
        let beat = |period: Duration| Beat { next: now + period.mul_f64(phase), period };
        let interest = Interest::new(sight as f32, presence as f32);
        let world = WorldId::named(&world);
        let overlay = Overlay {
            now,
            me: Me { id, session: rng.random(), name, world, secret, local: Vec::new() },
            own: Own::new(now, at, interest, rng.random()),
            step,
            profile: Default::default(),
            contacts: Default::default(),
            resting: Vec::new(),
            recent: 0,
            links: Default::default(),
            shunned: Default::default(),
            hearsay: Bucket::new(2.0, 32.0),
            list: Default::default(),
            tracker: Default::default(),
            out: Outbox::new(budget),
            events: Default::default(),
            rng,
            counts: Default::default(),
        };
        let mut peer = Self {
            overlay,
            strategy: None,
            strategy_text: String::new(),
            strategies,
            uplink: Uplink::default(),
            reporter: Reporter::default(),
            state: OwnState::default(),
            parcels: Parcels::default(),
            receipts: Receipts::default(),
            listening: Listening::new(),
            publications: Publications::default(),
            messages: 0,
            life: Life::Running,
            step: beat(step),
            tick: beat(TICK),
            sweep: beat(SWEEP),
        };
        peer.set_local_addrs(now, local);
        peer.set_trackers(now, trackers);
        Ok(peer)
    }

    /// This peer's id.
    pub fn id(&self) -> PeerId {
        self.overlay.me.id
    }

    /// Replaces the trackers to try. One that serves this peer goes on doing so.
    pub fn set_trackers(&mut self, now: Time, trackers: Vec<TrackerAddr>) {
        self.overlay.now = now;
        self.uplink.set_trackers(trackers);
        if self.life != Life::Left {
            self.uplink.tick(&mut self.overlay);
        }
    }

    /// Replaces the interface addresses that later greetings give. The first four count.
    pub fn set_local_addrs(&mut self, now: Time, mut local: Vec<SocketAddr>) {
        local.truncate(MAX_LOCAL_ADDRS);
        (self.overlay.now, self.overlay.me.local) = (now, local);
    }

    /// Whether a tracker serves this peer.
    pub fn tracker_state(&self) -> TrackerState {
        self.uplink.state()
    }

    #[inline]
    fn consult(&mut self, call: impl FnOnce(&mut dyn Strategy, &mut Overlay)) {
        if let Some(strategy) = &mut self.strategy {
            call(strategy.as_mut(), &mut self.overlay);
        }
    }

    fn finish_leaving(&mut self) {
        let Life::Leaving { by } = self.life else { return };
        let overlay = &mut self.overlay;
        if overlay.now < by && self.parcels.waiting_bytes() + self.publications.len() > 0 {
            return;
        }
        self.life = Life::Left;
        self.publications.abandon(overlay);
        self.parcels.abandon(overlay);
        overlay.say_goodbye();
        self.uplink.leave(overlay);
    }
}

impl Protocol for Peer {
    fn handle(&mut self, now: Time, input: Input) {
        self.overlay.now = now;
        match (self.life, input) {
            (Life::Left, Input::Connected { link, .. }) => {
                self.overlay.out.close(now, link, CloseCode::Left)
            }
            (Life::Left, _) => {}
            (_, input) => self.receive(input),
        }
        self.finish_leaving();
    }

    fn handle_timeout(&mut self, now: Time) {
        self.overlay.now = now;
        if self.life == Life::Left {
            return;
        }
        if self.receipts.due.is_some_and(|due| due <= now) {
            self.receipts.acknowledge(&mut self.overlay);
        }
        let (tick, overlay) = (self.tick.strike(now), &mut self.overlay);
        if tick {
            overlay.tick();
            self.uplink.tick(overlay);
            self.publications.pump(overlay, &mut self.parcels);
            self.parcels.tick(overlay);
        }
        if self.step.strike(now) {
            self.consult(|strategy, overlay| strategy.on_step(overlay));
        }
        let overlay = &mut self.overlay;
        if tick {
            self.state.spread(overlay);
            self.reporter.tick(overlay);
            self.listening.sync(overlay);
        }
        if tick && self.sweep.strike(now) {
            overlay.sweep(self.parcels.receivers());
            self.receipts.sweep();
        }
        self.finish_leaving();
    }

    #[inline]
    fn poll_output(&mut self) -> Option<Output> {
        self.overlay.out.pop()
    }

    #[inline]
    fn poll_timeout(&self) -> Option<Time> {
        let next = self.step.next.min(self.tick.next).min(self.receipts.due.unwrap_or(Time::NEVER));
        (self.life != Life::Left).then_some(next)
    }
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer")
            .field("id", &self.id())
            .field("life", &self.life)
            .finish_non_exhaustive()
    }
}
