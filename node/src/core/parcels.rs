//! Reliable messages on their way out. They survive a change of link, or their failure is reported.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    table::Table,
    time::Time,
    wire::{Addressed, Data, Message},
};

use crate::{
    error::SendFailure,
    event::Event,
    message::MessageId,
    overlay::{
        Overlay,
        outbox::{Channel, RELIABLE_DEBT},
    },
};

/// The most bytes waiting for one receiver, and for all.
pub const MAX_WAITING_A_PEER: usize = 4 << 20;
/// The most bytes waiting for all receivers together.
pub const MAX_WAITING: usize = 32 << 20;
/// What a message counts for beyond its data, so that empty ones are bounded too.
const OVERHEAD: usize = 256;
/// The most bytes unacknowledged on a direct link, and on a relay.
const WINDOW: usize = 256 << 10;
const RELAY_WINDOW: usize = 16 << 10;
/// Seconds without progress, beyond four round trips, before the oldest message is sent again.
const STALL: f64 = 0.5;
/// A receiver that has not answered for this long is given up.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
struct Parcel {
    id: MessageId,
    seq: u64,
    to: Addressed,
    data: Bytes,
}

impl Parcel {
    fn weight(&self) -> usize {
        self.data.len() + OVERHEAD
    }
}

#[derive(Debug, Default)]
struct Queue {
    parcels: VecDeque<Parcel>,
    weight: usize,
    /// How many from the front are in flight, and what they weigh.
    in_flight: (usize, usize),
    /// The receiver's session, once something has been sent to it.
    session: Option<u32>,
    /// The route by which those in flight went.
    generation: u32,
    /// Whether only the oldest is sent, until it gets through.
    probing: bool,
    progressed: Time,
    answered: Time,
}

#[derive(Debug, Default)]
pub(super) struct Parcels {
    queues: Table<PeerId, Queue>,
    weight: usize,
    seq: u64,
    /// Rotates who is served first under a budget.
    round: usize,
}

impl Parcels {
    pub fn waiting_bytes(&self) -> usize {
        self.weight
    }

    pub fn receivers(&self) -> impl Iterator<Item = PeerId> + '_ {
        self.queues.keys().copied()
    }

    pub fn has_room(&self, to: PeerId, length: usize) -> bool {
        let waiting = self.queues.get(&to).map_or(0, |queue| queue.weight);
        let weight = length + OVERHEAD;
        waiting + weight <= MAX_WAITING_A_PEER && self.weight + weight <= MAX_WAITING
    }

    /// Queues a message for a contact, or reports that there is no room for it.
    pub fn push(
        &mut self,
        overlay: &mut Overlay,
        index: usize,
        id: MessageId,
        to: Addressed,
        data: Bytes,
    ) {
        let (now, peer) = (overlay.now, overlay.contacts[index].id);
        // What was meant for an earlier session must fail without this one.
        self.pump(overlay, peer);
        if !self.has_room(peer, data.len()) {
            return overlay.events.push(Event::SendFailed {
                id,
                to: Some(peer),
                reason: SendFailure::Full,
            });
        }
        self.seq += 1;
        let parcel = Parcel { id, seq: self.seq, to, data };
        let fresh = || Queue { progressed: now, answered: now, ..Queue::default() };
        let queue = self.queues.entry(peer).or_insert_with(fresh);
        queue.weight += parcel.weight();
        self.weight += parcel.weight();
        queue.parcels.push_back(parcel);
        self.pump(overlay, peer);
    }

    pub fn tick(&mut self, overlay: &mut Overlay) {
        let mut receivers: Vec<_> = self.receivers().collect();
        self.round = (self.round + 1) % receivers.len().max(1);
        receivers.rotate_left(self.round);
        receivers.into_iter().for_each(|peer| self.pump(overlay, peer));
    }

    pub fn on_ack(&mut self, overlay: &mut Overlay, peer: PeerId, seq: u64) {
        let Some(queue) = self.queues.get_mut(&peer) else { return };
        if queue.session != overlay.contacts.get(&peer).map(|contact| contact.session) {
            return;
        }
        queue.answered = overlay.now;
        while let Some(parcel) = queue.parcels.pop_front_if(|parcel| parcel.seq <= seq) {
            queue.weight -= parcel.weight();
            self.weight -= parcel.weight();
            let (count, weight) = queue.in_flight;
            queue.in_flight = (count.saturating_sub(1), weight.saturating_sub(parcel.weight()));
            (queue.probing, queue.progressed) = (false, overlay.now);
        }
        if queue.parcels.is_empty() {
            self.queues.swap_remove(&peer);
        }
        self.pump(overlay, peer);
    }

    /// Sends what the window and the budget allow, or gives the receiver up.
    pub fn pump(&mut self, overlay: &mut Overlay, peer: PeerId) {
        let Some(queue) = self.queues.get_mut(&peer) else { return };
        let now = overlay.now;
        let same_session = |&index: &usize| {
            let session = overlay.contacts[index].session;
            queue.session.is_none_or(|meant| meant == session) && !overlay.is_shunned(peer, session)
        };
        let Some(index) = overlay.contacts.get_index_of(&peer).filter(same_session) else {
            return self.fail(overlay, peer, SendFailure::ReceiverLeft);
        };
        if now - queue.answered > PATIENCE {
            return self.fail(overlay, peer, SendFailure::Unreachable);
        }
        overlay.need(index);
        let contact = &overlay.contacts[index];
        let (route, session) = (&contact.route, contact.session);
        if !route.is_open() {
            return;
        }
        let stalled =
            now.secs_since(queue.progressed) > STALL + 4.0 * route.rtt && queue.in_flight.0 > 0;
        if stalled || queue.generation != route.generation {
            (queue.in_flight, queue.probing, queue.generation) =
                ((0, 0), stalled, route.generation);
        }
        let window = if route.relayed { RELAY_WINDOW } else { WINDOW };
        while let Some(parcel) = queue.parcels.get(queue.in_flight.0) {
            let (count, weight) = queue.in_flight;
            if weight >= window || (queue.probing && count > 0) {
                break;
            }
            if !overlay.out.has_room(now, RELIABLE_DEBT) {
                // Our own budget is the delay, not the receiver.
                queue.answered = if count == 0 && !queue.probing { now } else { queue.answered };
                break;
            }
            let after = count.checked_sub(1).map_or(0, |before| queue.parcels[before].seq);
            let data = Data::Parcel {
                seq: parcel.seq,
                after,
                session,
                to: parcel.to,
                data: parcel.data.clone(),
            };
            overlay.contacts[index].route.awaiting.get_or_insert(now);
            overlay.send(index, Channel::Reliable, Message::Data(data).encode());
            queue.progressed = if count == 0 { now } else { queue.progressed };
            (queue.in_flight, queue.session) =
                ((count + 1, weight + parcel.weight()), Some(session));
        }
    }

    fn fail(&mut self, overlay: &mut Overlay, peer: PeerId, reason: SendFailure) {
        let Some(queue) = self.queues.swap_remove(&peer) else { return };
        self.weight -= queue.weight;
        for Parcel { id, .. } in queue.parcels {
            overlay.events.push(Event::SendFailed { id, to: Some(peer), reason });
        }
    }

    pub fn abandon(&mut self, overlay: &mut Overlay) {
        for peer in self.receivers().collect::<Vec<_>>() {
            self.fail(overlay, peer, SendFailure::SenderLeft);
        }
    }
}
