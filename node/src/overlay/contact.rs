//! All that a peer knows of one other peer.

use std::{net::SocketAddr, sync::Arc};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    motion::Mover,
    motion::{Course, Interest},
    remote_clock::RemoteClock,
    time::Time,
    transport::LinkId,
    wire::{Card, Sighting, Signals, Status},
};

use super::seen::Seen;
use crate::position::Position;

/// Seconds past a promised status before it counts as missing.
pub(crate) const GRACE: f64 = 0.25;

/// The fields that every frame reads come first, and `repr(C)` keeps them in the same few cache lines.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Contact {
    pub id: PeerId,
    /// When it was last put on the list, if it is there.
    pub listed: Option<Time>,
    pub fix: Fix,
    pub showing: Showing,
    pub name: Arc<str>,
    pub state: StateSync,
    pub route: Route,
    pub pace: Pace,
    pub heard: Heard,
    pub told: Told,
    pub seen: Seen,
    pub session: u32,
    pub addr: SocketAddr,
    pub local: Vec<SocketAddr>,
    /// The peer on whose word alone we hold the address.
    pub voucher: Option<PeerId>,
    /// The dials that its hints may still cost us without one succeeding.
    pub credit: Bucket,
    /// The unknown peers that it may still tell us of.
    pub news: Bucket,
}

/// Who said where a peer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Source {
    Itself,
    Tracker,
    Forwarder,
    /// Good for deciding to dial, and never shown.
    #[default]
    Hint,
}

/// The best knowledge of where a peer is. The default one has expired.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fix {
    pub course: Course,
    pub interest: Interest,
    /// When `course` held.
    pub at: Time,
    /// When the peer itself last spoke.
    pub spoke: Time,
    pub expires: Time,
    /// Its count of teleports; sightings carry none.
    pub teleports: Option<u8>,
    pub source: Source,
}

impl Fix {
    #[inline]
    pub fn is_live(&self, now: Time) -> bool {
        now < self.expires
    }

    #[inline]
    pub fn mover(&self, now: Time) -> Mover {
        Mover::new(self.course.after(now.secs_since(self.at)), self.interest)
    }
}

/// What it last told us itself.
#[derive(Debug, Default)]
pub(crate) struct Heard {
    pub status: Option<Status>,
    pub clock: RemoteClock,
    /// When it promised its next status.
    pub due: Time,
    pub signals: Signals,
}

impl Heard {
    /// Whether it is sending statuses as promised.
    #[inline]
    pub fn is_current(&self, now: Time) -> bool {
        now < self.due.plus_secs(GRACE)
    }
}

/// What we last told it.
#[derive(Debug, Default)]
pub(crate) struct Told {
    pub status: Status,
    pub at: Time,
    pub signals: Signals,
    /// When we promised our next status.
    pub due: Time,
}

/// How messages reach it.
#[derive(Debug, Default)]
pub(crate) struct Route {
    pub link: Option<LinkId>,
    /// Whether the two have exchanged greetings through the tracker.
    pub can_relay: bool,
    /// Whether messages go through the tracker, whatever `link` is.
    pub relayed: bool,
    /// The round trip in seconds; the tracker's, until there is a link to measure.
    pub rtt: f64,
    /// Changes whenever messages in flight may have been lost with their path.
    pub generation: u32,
    /// Since when we have expected to hear from it.
    pub awaiting: Option<Time>,
    pub used: Time,
    /// Until when we try to have a working route.
    pub needed_until: Time,
    pub attempt: Option<Attempt>,
}

impl Route {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.relayed || self.link.is_some()
    }

    /// Whether the attempt under way has made a dial.
    pub fn has_dialled(&self) -> bool {
        self.attempt.is_some_and(|attempt| attempt.dialled != Time(0))
    }

    /// Whether an expected answer is later than `seconds` plus a round trip.
    #[inline]
    pub fn is_late(&self, now: Time, seconds: f64) -> bool {
        self.awaiting.is_some_and(|since| now.secs_since(since) > seconds + self.rtt)
    }
}

/// An effort to open a direct link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    pub started: Time,
    pub dialled: Time,
    pub called: Time,
}

/// Its place in our view, and ours in its.
#[derive(Debug, Default)]
pub(crate) struct Showing {
    pub shown: bool,
    /// Whether the game has been sent an `Entered` and no `Left` since.
    pub announced: bool,
    pub last_shown: Time,
    /// Whether we are near enough to be in its view. Only it knows whether we are.
    pub may_see_us: bool,
    pub move_queued: bool,
    pub state_queued: bool,
    /// How far the drawn position lay from the estimate when that was last corrected.
    pub offset: Position,
    pub corrected: Time,
}

/// Latest-wins state, in both directions.
#[derive(Debug, Default)]
pub(crate) struct StateSync {
    pub theirs: Option<(u32, Bytes)>,
    /// The version of ours that it has.
    pub acked: Option<u32>,
    pub sent: Option<(u32, Time)>,
}

/// What `predictive` keeps for each peer. It lives here to share the contact's lifetime and cache lines.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// Since when we have wanted its statuses.
    pub wanted: Option<Time>,
    /// Until when we want them at any distance, for the overlay's sake.
    pub held_until: Time,
    pub in_ring: bool,
    /// How many more times the last change of course is to be sent.
    pub repeats: u8,
}

impl Contact {
    pub fn new(card: &Card, voucher: Option<PeerId>, rtt: f64) -> Self {
        Self {
            id: card.id,
            session: card.session,
            name: card.name.as_str().into(),
            addr: card.addr,
            local: card.local.clone(),
            voucher,
            credit: Bucket::new(1.0, 16.0),
            news: Bucket::new(50.0, 250.0),
            fix: Fix::default(),
            heard: Heard::default(),
            told: Told::default(),
            seen: Seen::default(),
            route: Route { rtt, ..Route::default() },
            listed: None,
            showing: Showing::default(),
            state: StateSync::default(),
            pace: Pace::default(),
        }
    }

    /// Starts afresh, but for its limits, which a restart must not refill.
    pub fn renew(&mut self, card: &Card, voucher: Option<PeerId>) {
        *self = Self {
            credit: self.credit,
            news: self.news,
            ..Self::new(card, voucher, self.route.rtt)
        };
    }

    pub fn card(&self) -> Card {
        let (name, local) = (self.name.to_string(), self.local.clone());
        Card { id: self.id, session: self.session, addr: self.addr, local, name }
    }

    /// This peer, described for the one at `receiver`.
    pub fn sighting(&self, now: Time, receiver: SocketAddr) -> Option<Sighting> {
        let mover = self.fix.mover(now);
        let age_ms = (now.secs_since(self.fix.spoke) * 1e3) as u16;
        Some(Sighting { card: self.card().for_receiver(receiver.ip())?, mover, age_ms })
    }
}
