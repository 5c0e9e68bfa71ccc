//! Output for the driver, and what it costs against the upload budget.

use std::{collections::VecDeque, net::SocketAddr};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    time::Time,
    transport::{CloseCode, Costs, LinkId, Output},
    wire::MAX_RELIABLE,
};

use crate::tuning::{
    BUDGET_BURST, BUDGET_MARGIN, DEEPEST_DEBT, DIAL_RESERVE, DIAL_TRICKLE, INSTALMENT_RESERVE,
    STATUS_BYTES, TRICKLE_RESERVE,
};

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
    last_dial: Option<Time>,
    costs: Costs,
    budget: Option<Bucket>,
    /// Large messages are paid off in instalments, so that overdue statuses can pass meanwhile.
    owed: f64,
    /// The bytes a second that the budget leaves after its safety margin.
    rate: f64,
}

impl Outbox {
    pub fn new(budget: Option<u32>, costs: Costs) -> Self {
        // A budget holds over 5 s, in which the margin must also cover the largest message.
        let margin = |budget: f64| (BUDGET_MARGIN * budget).max(MAX_RELIABLE as f64 / 4.0);
        let rate = budget.map(f64::from).map(|budget| budget - margin(budget));
        Self {
            queue: VecDeque::new(),
            dials: 0,
            last_dial: None,
            costs,
            owed: 0.0,
            budget: rate.map(|rate| Bucket::new(rate, BUDGET_BURST * rate)),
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

    /// A status costs its packet, and the acknowledgement of the one that comes back.
    #[inline]
    pub fn affordable_statuses(&self) -> Option<f64> {
        self.is_limited().then(|| self.rate / (2.0 * self.costs.packet + STATUS_BYTES))
    }

    /// Whether more than `reserve` seconds of budget are at hand. A negative reserve allows debt.
    #[inline]
    pub fn has_room(&mut self, now: Time, reserve: f64) -> bool {
        let Some(budget) = &mut self.budget else { return true };
        let instalment =
            (budget.available(now) - INSTALMENT_RESERVE * self.rate).clamp(0.0, self.owed);
        self.owed -= instalment;
        budget.charge(now, instalment);
        budget.available(now) > reserve * self.rate
    }

    /// Dials take what statuses leave, but for a trickle that nothing can shut out.
    pub fn has_room_to_dial(&mut self, now: Time) -> bool {
        let trickle = self.last_dial.is_none_or(|last| {
            now.secs_since(last) * self.rate >= DIAL_TRICKLE * self.costs.handshake
        });
        self.has_room(now, if trickle { TRICKLE_RESERVE } else { DIAL_RESERVE })
    }

    #[inline]
    fn charge(&mut self, now: Time, bytes: f64) {
        if let Some(budget) = &mut self.budget {
            let credit = budget.available(now) - DEEPEST_DEBT * self.rate;
            budget.charge(now, bytes.min(credit));
        }
    }

    pub fn charge_handshake(&mut self, now: Time) {
        self.charge(now, self.costs.handshake);
    }

    /// Charges for the acknowledgements that the transport sends: one for each second packet received.
    #[inline]
    pub fn charge_receipt(&mut self, now: Time, length: usize) {
        self.charge(now, self.costs.packet * (1.0 + length as f64 / (2.0 * self.costs.payload)));
    }

    #[inline]
    pub fn send(&mut self, now: Time, link: LinkId, channel: Channel, bytes: Bytes) {
        let length = bytes.len() as f64;
        let cost = length + self.costs.packet * (1.0 + length / self.costs.payload);
        if length > self.costs.payload && self.is_limited() {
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
        self.charge_handshake(now);
        (self.dials, self.last_dial) = (self.dials + 1, Some(now));
        let link = LinkId::dialled(self.dials);
        self.queue.push_back(Output::Dial { link, addr, expect });
        link
    }

    pub fn close(&mut self, now: Time, link: LinkId, code: CloseCode) {
        self.charge(now, self.costs.packet);
        self.queue.push_back(Output::Close(link, code));
    }
}
