//! Reliable messages on their way out. They survive a change of link, or their failure is reported.

use std::collections::VecDeque;

use neighbourcast_shared::{
    id::PeerId,
    table::Table,
    time::Time,
    wire::{Addressed, Audience, Data, PeerMessage, Wire},
};

use super::parcel::Parcel;
use crate::{
    error::SendFailure,
    event::Event,
    message::MessageId,
    overlay::{
        Overlay,
        context::Context,
        events::Events,
        outbox::{Channel, Class},
        route::Route,
    },
    tuning::{
        DELIVERY_TIMEOUT, DIAL_PATIENCE, DIRECT_WINDOW, MAX_WAITING, MAX_WAITING_A_PEER,
        MESSAGE_OVERHEAD, RELAY_PATIENCE, RELAY_WINDOW, RELIABLE_RETRY,
    },
};

#[derive(Debug)]
struct Pending {
    id: MessageId,
    seq: u64,
    to: Addressed,
    parcel: Parcel,
}

impl Pending {
    fn weight(&self) -> usize {
        self.parcel.data.len() + MESSAGE_OVERHEAD
    }
}

#[derive(Debug)]
struct Queue {
    messages: VecDeque<Pending>,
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
    /// The highest priority among its messages, and the last message that has it.
    priority: (i8, u64),
    /// No message expires before this.
    expires: Option<Time>,
    /// Whether none of its messages has been worth a handshake.
    prefers_relay: bool,
}

impl Queue {
    /// In a crowd a dial can wait for long. The relay then carries the messages, or shows that the receiver is gone.
    fn wait_for_dial(&mut self, cx: &mut Context, route: &mut Route) {
        let can_ask = cx.now - self.progressed > DIAL_PATIENCE
            && !cx.tracker.silent
            && cx.out.relays_freely();
        if can_ask && !route.may_ask_for_relay(cx) {
            return;
        }
        match can_ask && route.has_room_for_data(cx) {
            true => route.ask_for_relay(cx, Class::Data),
            // Our own limits are the delay, not the receiver.
            false => self.answered = cx.now,
        }
    }
}

/// Messages to objects are reported by the part that sent them, when no receipt comes.
fn report(events: &mut Events, peer: PeerId, id: MessageId, to: Addressed, reason: SendFailure) {
    if to != Addressed::Objects {
        events.push(Event::SendFailed { id, to: Some(peer), reason });
    }
}

#[derive(Debug, Default)]
pub(super) struct ReliableOut {
    queues: Table<PeerId, Queue>,
    weight: usize,
    seq: u64,
    /// The receivers whose next message waits for the scheduler: since when, and with what priority.
    pub waiting: Table<PeerId, (Time, i8)>,
}

impl ReliableOut {
    pub fn waiting_bytes(&self) -> usize {
        self.weight
    }

    pub fn receivers(&self) -> impl Iterator<Item = PeerId> + '_ {
        self.queues.keys().copied()
    }

    /// Whether any publication to this audience is still unacknowledged.
    pub fn holds(&self, audience: Audience) -> bool {
        let mut messages = self.queues.values().flat_map(|queue| &queue.messages);
        messages.any(|message| matches!(message.to, Addressed::Published(to, _) if to == audience))
    }

    pub fn has_room(&self, to: PeerId, length: usize) -> bool {
        let waiting = self.queues.get(&to).map_or(0, |queue| queue.weight);
        let weight = length + MESSAGE_OVERHEAD;
        waiting + weight <= MAX_WAITING_A_PEER && self.weight + weight <= MAX_WAITING
    }

    /// Queues a message for a peer, or reports that there is no room for it.
    pub fn push(
        &mut self,
        overlay: &mut Overlay,
        peer: PeerId,
        id: MessageId,
        to: Addressed,
        parcel: Parcel,
    ) {
        let now = overlay.cx.now;
        // What was meant for an earlier session must fail without this one.
        self.pump(overlay, peer);
        if !self.has_room(peer, parcel.data.len()) {
            return report(&mut overlay.cx.events, peer, id, to, SendFailure::Full);
        }
        self.seq += 1;
        let message = Pending { id, seq: self.seq, to, parcel };
        let fresh = || Queue {
            messages: VecDeque::new(),
            weight: 0,
            in_flight: (0, 0),
            session: None,
            generation: 0,
            probing: false,
            progressed: now,
            answered: now,
            priority: (i8::MIN, 0),
            expires: None,
            prefers_relay: true,
        };
        let queue = self.queues.entry(peer).or_insert_with(fresh);
        queue.weight += message.weight();
        self.weight += message.weight();
        queue.priority = queue.priority.max((message.parcel.priority, message.seq));
        queue.expires = queue.expires.into_iter().chain(message.parcel.expires).min();
        queue.prefers_relay &= message.parcel.prefers_relay;
        queue.messages.push_back(message);
        self.pump(overlay, peer);
    }

    pub fn tick(&mut self, overlay: &mut Overlay) {
        for peer in self.receivers().collect::<Vec<_>>() {
            self.pump(overlay, peer);
        }
    }

    pub fn on_ack(&mut self, overlay: &mut Overlay, peer: PeerId, seq: u64) {
        let Some(queue) = self.queues.get_mut(&peer) else { return };
        if queue.session != overlay.peers.get(peer).map(|peer| peer.session) {
            return;
        }
        queue.answered = overlay.cx.now;
        while let Some(message) = queue.messages.pop_front_if(|message| message.seq <= seq) {
            queue.weight -= message.weight();
            self.weight -= message.weight();
            let (count, weight) = queue.in_flight;
            queue.in_flight = (count.saturating_sub(1), weight.saturating_sub(message.weight()));
            (queue.probing, queue.progressed) = (false, overlay.cx.now);
        }
        if queue.messages.is_empty() {
            self.queues.swap_remove(&peer);
        }
        self.pump(overlay, peer);
    }

    /// Sends what the window allows, leaves that to the scheduler, or gives the receiver up.
    pub fn pump(&mut self, overlay: &mut Overlay, peer: PeerId) {
        self.advance(overlay, peer, false);
    }

    /// The scheduler allows one message.
    pub fn take_turn(&mut self, overlay: &mut Overlay, peer: PeerId) {
        self.advance(overlay, peer, true);
    }

    /// Gives up the messages that have waited too long without being sent.
    fn expire(&mut self, cx: &mut Context, peer: PeerId) {
        let is_due = |expires: Option<Time>| expires.is_some_and(|it| it < cx.now);
        let Some(queue) = self.queues.get_mut(&peer).filter(|it| is_due(it.expires)) else {
            return;
        };
        let (expired, kept): (VecDeque<_>, _) =
            queue.messages.drain(..).partition(|message| is_due(message.parcel.expires));
        queue.messages = kept;
        queue.expires = queue.messages.iter().filter_map(|it| it.parcel.expires).min();
        for message in expired {
            queue.weight -= message.weight();
            self.weight -= message.weight();
            let (id, reason) = (message.id, SendFailure::Expired);
            cx.events.push(Event::SendFailed { id, to: Some(peer), reason });
        }
        if queue.messages.is_empty() {
            self.queues.swap_remove(&peer);
        }
    }

    fn advance(&mut self, overlay: &mut Overlay, peer: PeerId, mut has_turn: bool) {
        let mut waiting_since = self.waiting.swap_remove(&peer).map(|(since, _)| since);
        self.expire(&mut overlay.cx, peer);
        let Some(queue) = self.queues.get_mut(&peer) else { return };
        let now = overlay.cx.now;
        let same_session = |&handle: &_| {
            let session = overlay.peers[handle].session;
            queue.session.is_none_or(|meant| meant == session)
                && !overlay.blocklist.contains(peer, session)
        };
        let Some(handle) = overlay.peers.find(peer).filter(same_session) else {
            return self.fail(&mut overlay.cx.events, peer, SendFailure::ReceiverLeft);
        };
        if now - queue.answered > DELIVERY_TIMEOUT {
            return self.fail(&mut overlay.cx.events, peer, SendFailure::Unreachable);
        }
        queue.prefers_relay &= now.secs_since(queue.answered)
            < RELAY_PATIENCE.at(overlay.cx.tracker.rtt)
            && overlay.cx.tracker.link.is_some();
        let route = &mut overlay.peers[handle].route;
        if !queue.prefers_relay {
            overlay.connect(peer);
        } else if !route.is_open() {
            if route.may_ask_for_relay(&overlay.cx) && has_turn {
                route.ask_for_relay(&mut overlay.cx, Class::Data);
            } else if route.may_ask_for_relay(&overlay.cx) {
                self.waiting.insert(peer, (waiting_since.unwrap_or(now), 0));
                queue.answered = if route.has_asked_for_relay() { queue.answered } else { now };
            }
            return;
        }
        let (session, route) = (overlay.peers[handle].session, &mut overlay.peers[handle].route);
        if !route.is_open() {
            if !route.has_tried() && !overlay.router.may_dial(&mut overlay.cx) {
                queue.wait_for_dial(&mut overlay.cx, route);
            }
            return;
        }
        let stalled = now.secs_since(queue.progressed) > RELIABLE_RETRY.at(route.rtt)
            && queue.in_flight.0 > 0;
        if stalled || queue.generation != route.generation() {
            (queue.in_flight, queue.probing, queue.generation) =
                ((0, 0), stalled, route.generation());
        }
        let window = if route.is_relayed() { RELAY_WINDOW } else { DIRECT_WINDOW };
        while let Some(message) = queue.messages.get(queue.in_flight.0) {
            let (count, weight) = queue.in_flight;
            if weight >= window || (queue.probing && count > 0) {
                break;
            }
            if route.is_paced(&overlay.cx) && !std::mem::take(&mut has_turn) {
                queue.answered = if count == 0 && !queue.probing { now } else { queue.answered };
                if queue.priority.1 < message.seq {
                    let unsent =
                        queue.messages.range(count..).map(|it| (it.parcel.priority, it.seq));
                    queue.priority = unsent.max().unwrap_or_default();
                }
                self.waiting.insert(peer, (waiting_since.unwrap_or(now), queue.priority.0));
                break;
            }
            let after = count.checked_sub(1).map_or(0, |before| queue.messages[before].seq);
            let data = Data::Reliable {
                seq: message.seq,
                after,
                session,
                to: message.to,
                sent_at: message.parcel.sent_at,
                data: message.parcel.data.clone(),
            };
            route.expect_answer(now);
            route.send_data(&mut overlay.cx, Channel::Reliable, PeerMessage::Data(data).encode());
            queue.progressed = if count == 0 { now } else { queue.progressed };
            (queue.in_flight, queue.session) =
                ((count + 1, weight + message.weight()), Some(session));
            (queue.messages[count].parcel.expires, waiting_since) = (None, None);
        }
    }

    fn fail(&mut self, events: &mut Events, peer: PeerId, reason: SendFailure) {
        let Some(queue) = self.queues.swap_remove(&peer) else { return };
        self.weight -= queue.weight;
        self.waiting.swap_remove(&peer);
        for Pending { id, to, .. } in queue.messages {
            report(events, peer, id, to, reason);
        }
    }

    pub fn abandon(&mut self, events: &mut Events) {
        for peer in self.receivers().collect::<Vec<_>>() {
            self.fail(events, peer, SendFailure::SenderLeft);
        }
    }
}
