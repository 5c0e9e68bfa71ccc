//! Output for the driver, and what it costs against the upload budget.

use std::{collections::VecDeque, net::SocketAddr};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    time::Time,
    transport::{CloseCode, LinkId, Output},
    wire::MAX_RELIABLE,
};

/// IP, UDP and QUIC around one packet's payload.
const PACKET: f64 = 64.0;
/// The payload that fills a packet.
const PAYLOAD: f64 = 1100.0;
/// What either end uploads in a handshake, at most.
pub(crate) const HANDSHAKE: f64 = 2700.0;
/// What a status costs both ends of a link: the packet, and the acknowledgement of one.
pub(crate) const STATUS: f64 = 2.0 * PACKET + 50.0;

/// Seconds of budget that reliable messages may borrow, which puts them before ordinary statuses.
pub(crate) const RELIABLE_DEBT: f64 = -0.05;

/// The deepest debt. A flood that we cannot refuse must not hold us back long after it.
const DEEPEST_DEBT: f64 = -2.0;

/// Whether a message may be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Datagram,
    Reliable,
}

/// The driver drains this after every batch of calls, so it holds one batch's output.
#[derive(Debug)]
pub(crate) struct Outbox {
    queue: VecDeque<Output>,
    dials: u64,
    last_dial: Time,
    budget: Option<Bucket>,
    /// Large messages are paid off in instalments, so that overdue statuses can pass meanwhile.
    owed: f64,
    /// The bytes a second that the budget leaves after its safety margin.
    pub rate: f64,
}

impl Outbox {
    pub fn new(budget: Option<u32>) -> Self {
        // The margin covers the burst, the largest message, and handshakes that others start.
        let margin = |budget: f64| (0.15 * budget).max(MAX_RELIABLE as f64 / 4.0);
        let rate = budget.map(f64::from).map(|budget| budget - margin(budget));
        Self {
            queue: VecDeque::new(),
            dials: 0,
            last_dial: Time(0),
            owed: 0.0,
            budget: rate.map(|rate| Bucket::new(rate, 0.25 * rate)),
            rate: rate.unwrap_or(f64::INFINITY),
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Output> {
        self.queue.pop_front()
    }

    pub fn is_limited(&self) -> bool {
        self.budget.is_some()
    }

    /// Whether more than `reserve` seconds of budget are at hand. A negative reserve allows debt.
    #[inline]
    pub fn has_room(&mut self, now: Time, reserve: f64) -> bool {
        let Some(budget) = &mut self.budget else { return true };
        let instalment =
            (budget.available(now) - 1.1 * RELIABLE_DEBT * self.rate).clamp(0.0, self.owed);
        self.owed -= instalment;
        budget.charge(now, instalment);
        budget.available(now) > reserve * self.rate
    }

    /// Dials take what statuses leave, but for a trickle that nothing can shut out.
    pub fn has_room_to_dial(&mut self, now: Time) -> bool {
        let trickle = now.secs_since(self.last_dial) * self.rate >= 8.0 * HANDSHAKE;
        self.has_room(now, if trickle { 2.0 * RELIABLE_DEBT } else { 0.1 })
    }

    #[inline]
    pub fn charge(&mut self, now: Time, bytes: f64) {
        if let Some(budget) = &mut self.budget {
            let credit = budget.available(now) - DEEPEST_DEBT * self.rate;
            budget.charge(now, bytes.min(credit));
        }
    }

    /// Charges for the acknowledgements that QUIC sends for a received message.
    #[inline]
    pub fn charge_receipt(&mut self, now: Time, length: usize) {
        self.charge(now, PACKET * (1.0 + length as f64 / (2.0 * PAYLOAD)));
    }

    #[inline]
    pub fn send(&mut self, now: Time, link: LinkId, channel: Channel, bytes: Bytes) {
        let length = bytes.len() as f64;
        let cost = length + PACKET * (1.0 + length / PAYLOAD);
        if length > PAYLOAD && self.is_limited() {
            self.owed += cost
        } else {
            self.charge(now, cost)
        }
        self.queue.push_back(match channel {
            Channel::Datagram => Output::Datagram(link, bytes),
            Channel::Reliable => Output::Message(link, bytes),
        });
    }

    pub fn dial(&mut self, now: Time, addr: SocketAddr, expect: Option<PeerId>) -> LinkId {
        self.charge(now, HANDSHAKE);
        (self.dials, self.last_dial) = (self.dials + 1, now);
        let link = LinkId::dialled(self.dials);
        self.queue.push_back(Output::Dial { link, addr, expect });
        link
    }

    pub fn close(&mut self, now: Time, link: LinkId, code: CloseCode) {
        self.charge(now, PACKET);
        self.queue.push_back(Output::Close(link, code));
    }
}
