//! Chooses a forwarder for each other row, and gives up one that fails.

use std::collections::VecDeque;

use neighbourcast_shared::{
    bucket::Bucket,
    time::Time,
    wire::{
        PeerMessage,
        crowd::{Bundle, Capacity, Seat, Subscription},
    },
};

use super::{
    seats::{Member, Seats},
    spending::Spending,
    tuning::*,
};
use crate::overlay::Overlay;

/// What a forwarder is given up for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Silent,
    Lied,
    Dropped,
}

/// The bundles that come from a forwarder.
#[derive(Clone, Copy, Debug)]
struct Flow {
    began: Time,
    last: u8,
    /// When its silence becomes a fault.
    deadline: Time,
}

#[derive(Debug)]
struct Forwarder {
    seat: Seat,
    /// Since when we have had a route to it, or have tried for one.
    sought: Option<Time>,
    subscribed: Time,
    flow: Option<Flow>,
    fault: Option<Fault>,
}

/// Where one row's snapshots come from.
#[derive(Debug, Default)]
struct Source {
    forwarder: Option<Forwarder>,
    /// One that is believed until the new one answers.
    predecessor: Option<Seat>,
    /// Those that have failed, oldest first.
    avoided: VecDeque<Seat>,
    has_chosen: bool,
}

#[derive(Debug)]
pub(super) struct Sources {
    by_row: Vec<Source>,
    changes: Bucket,
    /// The distance within which we want subjects told with more care.
    near: f32,
}

impl Source {
    /// The member of the row that is best to ask.
    fn best<'a>(&self, overlay: &Overlay, seats: &'a Seats, row: usize) -> Option<&'a Member> {
        let rank = |member: &&Member| {
            // Two of one column forward to each other, and so share a link.
            let is_partner = !self.has_chosen && shares_column(seats, member.seat);
            (
                self.avoided.iter().position(|&it| it == member.seat),
                capacity_of(overlay, member),
                !is_partner,
                overlay.now() - member.seated < SETTLING,
                seats.lot(member.seat).to_bits(),
            )
        };
        seats.in_row(row).filter(|it| overlay.is_there(it.session)).min_by_key(rank)
    }

    /// Whether the forwarder should make way, and if so for what fault.
    fn verdict(&self, overlay: &Overlay, seats: &Seats, row: usize) -> Option<Option<Fault>> {
        let forwarder = self.forwarder.as_ref()?;
        let deadline = forwarder.flow.map(|it| it.deadline);
        let deadline = deadline.or(forwarder.sought.map(|it| it.plus_secs(ANSWER_PATIENCE)));
        let is_silent = deadline.is_some_and(|it| overlay.now() > it);
        let fault = forwarder.fault.or(is_silent.then_some(Fault::Silent));
        let is_able = |it: &Member| {
            capacity_of(overlay, it) == Capacity::Spare && !self.avoided.contains(&it.seat)
        };
        let is_outdone = capacity_of(overlay, seats.get(forwarder.seat)?) == Capacity::Lacking
            && self.best(overlay, seats, row).is_some_and(is_able);
        (fault.is_some() || is_outdone).then_some(fault)
    }

    fn give_up(&mut self, overlay: &mut Overlay, seats: &Seats, fault: Option<Fault>) {
        let Some(member) = self.forwarder.take().and_then(|it| seats.get(it.seat)) else { return };
        tracing::debug!(peer = %member.id().short(), ?fault, "giving up a forwarder");
        self.predecessor = (fault != Some(Fault::Lied)).then_some(member.seat);
        if fault.is_some() {
            self.avoided.retain(|&it| it != member.seat);
            self.avoided.drain(..(self.avoided.len() + 1).saturating_sub(MAX_AVOIDED));
            self.avoided.push_back(member.seat);
        }
        // If its link has died, that must not be found out only when it is next chosen.
        if let Some(mut contact) =
            overlay.contact(member.id()).filter(|_| fault == Some(Fault::Silent))
        {
            contact.expect_answer();
            overlay.connect(member.id());
        }
    }

    /// Chooses a forwarder if there is none, reaches it, and keeps the subscription up.
    fn pursue(
        &mut self,
        overlay: &mut Overlay,
        seats: &Seats,
        spending: &mut Spending,
        (row, near): (usize, f32),
    ) {
        let now = overlay.now();
        if self.forwarder.as_ref().is_none_or(|it| it.sought.is_none()) {
            self.forwarder = self.best(overlay, seats, row).map(|member| Forwarder {
                seat: member.seat,
                sought: None,
                subscribed: Time::EARLIEST,
                flow: None,
                fault: None,
            });
        }
        let Some(forwarder) = &mut self.forwarder else { return };
        let Some(member) = seats.get(forwarder.seat) else { return };
        let is_mutual = !self.has_chosen && shares_column(seats, member.seat);
        if !spending.reach(overlay, seats, member, is_mutual) {
            return;
        }
        self.has_chosen = true;
        forwarder.sought.get_or_insert(now);
        let wait = if forwarder.flow.is_some() { SUBSCRIPTION_RENEWAL } else { SUBSCRIPTION_RETRY };
        if now.secs_since(forwarder.subscribed) >= wait
            && overlay.contact(member.id()).is_some_and(|it| it.is_open())
        {
            forwarder.subscribed = now;
            // It may remember an earlier subscription of ours.
            let missed = forwarder.flow.is_none().then_some((0, u8::MAX));
            let subscription = Subscription { tag: seats.tag, missed, near };
            spending.send(overlay, member.id(), &PeerMessage::Subscription(subscription));
        }
    }
}

fn shares_column(seats: &Seats, seat: Seat) -> bool {
    seat.column(seats.rows) == seats.own.column(seats.rows)
}

fn capacity_of(overlay: &Overlay, member: &Member) -> Capacity {
    match overlay.needs_relay(member.id()) {
        true => member.capacity.max(Capacity::Lacking),
        false => member.capacity,
    }
}

impl Sources {
    pub fn new() -> Self {
        Self { by_row: Vec::new(), changes: CHANGES, near: 0.0 }
    }

    /// Follows a change in the number of rows. Each forwarder goes on with the row that it is now in.
    pub fn set_rows(&mut self, rows: usize) {
        let earlier = std::mem::replace(
            &mut self.by_row,
            Vec::from_iter((0..rows).map(|_| Source::default())),
        );
        for source in earlier {
            if let Some(row) = source.forwarder.as_ref().map(|it| it.seat.row(rows)) {
                self.by_row[row] = source;
            }
        }
    }

    pub fn tick(
        &mut self,
        overlay: &mut Overlay,
        seats: &Seats,
        spending: &mut Spending,
        near: f64,
    ) {
        self.near = near as f32;
        // Backwards from our own row, for the same reason as along it.
        let rows = self.by_row.len();
        for row in (0..rows).rev().map(|it| (it + seats.own_row()) % rows) {
            let source = &mut self.by_row[row];
            if row == seats.own_row() {
                *source = Source::default();
                continue;
            }
            source.forwarder.take_if(|it| {
                seats.get(it.seat).is_none_or(|member| !overlay.is_there(member.session))
            });
            if let Some(fault) = source.verdict(overlay, seats, row)
                && self.changes.take(overlay.now(), 1.0)
            {
                source.give_up(overlay, seats, fault);
            }
            source.pursue(overlay, seats, spending, (row, self.near));
        }
    }

    /// Says whether a bundle is to be believed, and asks again for any that have gone missing before it.
    pub fn on_bundle(
        &mut self,
        overlay: &mut Overlay,
        (seats, spending): (&Seats, &mut Spending),
        from: &Member,
        bundle: &Bundle,
    ) -> bool {
        let now = overlay.now();
        let Some(source) = self.by_row.get_mut(from.seat.row(seats.rows)) else { return false };
        let Some(forwarder) = source.forwarder.as_mut().filter(|it| it.seat == from.seat) else {
            return source.predecessor == Some(from.seat);
        };
        source.predecessor = None;
        let expected = forwarder.flow.map_or(bundle.number, |it| it.last.wrapping_add(1));
        if bundle.number != expected {
            // One that is late has been reported already. A forwarder that starts afresh looks the same.
            let missed = Some((expected, bundle.number.wrapping_sub(expected) - 1));
            let is_late = (bundle.number.wrapping_sub(expected) as i8) < 0;
            let subscription = Subscription {
                tag: seats.tag,
                missed: missed.filter(|_| !is_late),
                near: self.near,
            };
            spending.send(overlay, from.id(), &PeerMessage::Subscription(subscription));
        }
        let promise = (f64::from(bundle.next) / 10.0).min(LONGEST_PROMISE);
        forwarder.flow = Some(Flow {
            began: forwarder.flow.map_or(now, |it| it.began),
            last: bundle.number,
            deadline: now.plus_secs(2.0 * promise + SILENCE_SLACK),
        });
        forwarder.fault != Some(Fault::Lied)
    }

    /// Since when a row's present forwarder has been sending it.
    pub fn flowing_since(&self, row: usize) -> Option<Time> {
        Some(self.by_row.get(row)?.forwarder.as_ref()?.flow?.began)
    }

    /// Has a row's forwarder given up.
    pub fn blame(&mut self, row: usize, fault: Fault) {
        if let Some(forwarder) = self.by_row.get_mut(row).and_then(|it| it.forwarder.as_mut()) {
            forwarder.fault = forwarder.fault.or(Some(fault));
        }
    }
}
