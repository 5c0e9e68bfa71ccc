//! Sorts what arrives from the tracker and from other peers.

use bytes::Bytes;
use neighbourcast_shared::{
    spec::StrategySpec,
    transport::{Input, LinkId},
    wire::{
        Addressed, Data, Forwarded, Message, Relay, Sighting, Signals, StatusMessage, Welcome,
        WireError,
    },
};

use super::{Peer, parcels::PATIENCE, state};
use crate::{
    event::{Event, LeftReason},
    message::Via,
    overlay::{links::Link, outbox::Channel},
};

/// The most hops that are honoured: ⌈log₂ N⌉ for any population.
const MAX_HOPS: u8 = 32;

/// What a message takes from its link's allowance of 5,000 a second.
fn cost(message: &Message) -> f64 {
    match message {
        Message::Status(_) => 20.0,
        Message::Hints(hints) => 20.0 * hints.len().max(1) as f64,
        Message::Data(Data::State { .. } | Data::Cast(_)) => 5.0,
        // Reliable messages are held back by the game's reading instead, and cannot just be dropped.
        Message::Data(Data::Parcel { .. } | Data::ParcelAck(_)) => 0.0,
        _ => 1.0,
    }
}

impl Peer {
    pub(super) fn receive(&mut self, input: Input) {
        let overlay = &mut self.overlay;
        match input {
            Input::Datagram(link, bytes) => self.on_bytes(link, Channel::Datagram, &bytes),
            Input::Message(link, bytes) => self.on_bytes(link, Channel::Reliable, &bytes),
            Input::Connected { link, id, rtt, binding, .. } if self.uplink.is_pending(link) => {
                self.uplink.on_connected(overlay, link, id, rtt, binding);
            }
            Input::Connected { link, id, addr, rtt, binding } => {
                let connected = Link { rtt: rtt.as_secs_f64(), ..Link::new(overlay.now, id, addr) };
                overlay.on_connected(link, connected, binding);
            }
            Input::Path { link, rtt, .. } if overlay.tracker.link == Some(link) => {
                overlay.tracker.rtt = rtt.as_secs_f64();
            }
            Input::Path { link, addr, rtt } => overlay.on_path(link, addr, rtt.as_secs_f64()),
            Input::Closed(link, cause) if overlay.links.contains_key(&link) => {
                overlay.on_closed(link, &cause)
            }
            Input::Closed(link, cause) => self.uplink.on_closed(overlay, link, cause),
            Input::Done(_) => {}
        }
    }

    fn on_bytes(&mut self, id: LinkId, channel: Channel, bytes: &[u8]) {
        let (now, overlay) = (self.overlay.now, &mut self.overlay);
        overlay.out.charge_receipt(now, bytes.len());
        let message = match Message::decode(bytes) {
            Ok(message) => message,
            // A later version may send kinds that this one does not know.
            Err(WireError::UnknownKind(_)) => return overlay.counts.malformed += 1,
            Err(_) => return overlay.strike(id),
        };
        let Some(link) = overlay.links.get_mut(&id) else {
            return match message {
                Message::Welcome(welcome) if self.uplink.is_joining(id) => {
                    self.on_welcome(&welcome)
                }
                message if overlay.tracker.link == Some(id) => {
                    self.on_tracker_message(channel, message)
                }
                _ => {}
            };
        };
        if !link.allowance.take(now, cost(&message)) {
            return overlay.counts.over_limit += 1;
        }
        if link.is_open() {
            let found =
                overlay.contacts.get_index(link.contact).is_some_and(|(&id, _)| id == link.peer);
            if let Some(index) =
                found.then_some(link.contact).or_else(|| overlay.contacts.get_index_of(&link.peer))
            {
                (link.contact, overlay.recent) = (index, index);
                overlay.use_link(index, id);
                if !self.on_peer_message(index, message) {
                    self.overlay.strike(id);
                }
            }
        } else if let Message::Hello(hello) = message
            && let Some(index) = overlay.on_hello(id, &hello)
        {
            self.on_route_open(index);
        }
    }

    fn on_route_open(&mut self, index: usize) {
        let peer = self.overlay.contacts[index].id;
        self.consult(|strategy, overlay| strategy.on_status(overlay, peer));
        self.parcels.pump(&mut self.overlay, peer);
        self.state.offer(&mut self.overlay, index);
    }

    /// Says whether the message was of a kind that peers send.
    fn on_peer_message(&mut self, index: usize, message: Message) -> bool {
        match message {
            Message::Status(update) => self.on_status(index, &update),
            Message::Forwarded(forwarded) => self.on_forwarded(index, forwarded),
            Message::Hints(hints) => self.on_introductions(&hints, Some(index)),
            Message::Data(data) => self.on_data(index, data),
            _ => return false,
        }
        true
    }

    fn on_status(&mut self, index: usize, update: &StatusMessage) {
        let StatusMessage { status, hops, signals, next } = *update;
        let overlay = &mut self.overlay;
        let newest = overlay.learn_first_hand(index, &status, f64::from(next) / 10.0);
        let contact = &mut overlay.contacts[index];
        if newest {
            contact.heard.signals = signals;
        }
        let (peer, unseen) = (contact.id, contact.seen.insert(status.seq, newest));
        if unseen || (newest && !overlay.profile.forwarding) {
            self.consult(|strategy, overlay| strategy.on_status(overlay, peer));
        }
        let overlay = &mut self.overlay;
        if unseen && hops > 0 && overlay.profile.forwarding {
            let contact = &overlay.contacts[index];
            let age_ms = (contact.route.rtt * 500.0) as u16;
            let forwarded =
                Forwarded { status, card: contact.card(), hops: hops.min(MAX_HOPS) - 1, age_ms };
            overlay.forward(&forwarded, index);
        }
        if signals.has(Signals::ASK) {
            overlay.answer(index);
        }
    }

    fn on_forwarded(&mut self, sender: usize, mut forwarded: Forwarded) {
        if !self.overlay.profile.forwarding
            || self.overlay.learn_forwarded(&forwarded, sender).is_none()
        {
            return;
        }
        self.consult(|strategy, overlay| strategy.on_status(overlay, forwarded.card.id));
        if let Some(hops) = forwarded.hops.min(MAX_HOPS).checked_sub(1) {
            let delay_ms = (self.overlay.contacts[sender].route.rtt * 500.0) as u16;
            (forwarded.hops, forwarded.age_ms) = (hops, forwarded.age_ms.saturating_add(delay_ms));
            self.overlay.forward(&forwarded, sender);
        }
    }

    fn on_introductions(&mut self, sightings: &[Sighting], from: Option<usize>) {
        for sighting in sightings {
            if self.overlay.profile.introductions
                && self.overlay.learn_sighting(sighting, from).is_some()
            {
                self.consult(|strategy, overlay| {
                    strategy.on_introduction(overlay, sighting.card.id)
                });
            }
        }
    }

    fn on_data(&mut self, index: usize, data: Data) {
        let overlay = &mut self.overlay;
        let (from, session) = (overlay.contacts[index].id, overlay.contacts[index].session);
        match data {
            Data::State { version, data } => state::receive(overlay, index, version, data),
            Data::StateAck(version) => self.state.on_ack(overlay, index, version),
            Data::Cast(data) => {
                overlay.review_sight(index, &overlay.own.mover(overlay.now));
                if !overlay.events.has_room_for_message(data.len()) {
                    overlay.events.note_lag();
                } else if overlay.contacts[index].showing.shown {
                    self.deliver(index, data, Via::Cast);
                }
            }
            Data::Parcel { seq, after, session: meant_for, to, data } => {
                let room = overlay.events.has_room_for_message(data.len());
                if meant_for == overlay.me.session
                    && self.receipts.accept(overlay.now, (from, session), seq, after, room)
                {
                    let via = match to {
                        Addressed::Direct => Some(Via::Direct),
                        Addressed::Cast => {
                            overlay.review_sight(index, &overlay.own.mover(overlay.now));
                            // It may have been cast while we saw the sender, and held up since.
                            let unseen_for =
                                overlay.now - overlay.contacts[index].showing.last_shown;
                            (unseen_for <= PATIENCE).then_some(Via::Cast)
                        }
                        Addressed::Published(audience) => self.listening.via(audience),
                    };
                    if let Some(via) = via {
                        self.deliver(index, data, via);
                    }
                }
            }
            Data::ParcelAck(seq) => self.parcels.on_ack(overlay, from, seq),
            Data::Goodbye => overlay.part_with(index, LeftReason::Quit),
        }
    }

    fn deliver(&mut self, index: usize, data: Bytes, via: Via) {
        let from = self.overlay.contacts[index].id;
        self.overlay.events.push(Event::Message { from, data, via });
    }

    fn on_welcome(&mut self, welcome: &Welcome) {
        let unchanged = self.strategy.is_some() && self.strategy_text == welcome.strategy;
        let build = || match unchanged {
            true => Ok(None),
            false => self.strategies.build(&welcome.strategy.parse::<StrategySpec>()?).map(Some),
        };
        let Some(new_strategy) = self.uplink.on_welcome(&mut self.overlay, welcome, build) else {
            return;
        };
        if let Some(strategy) = new_strategy {
            self.overlay.profile = strategy.profile();
            (self.strategy, self.strategy_text) = (Some(strategy), welcome.strategy.clone());
        }
        self.reporter.restart(&mut self.overlay);
        self.listening.on_new_tracker();
        self.listening.sync(&mut self.overlay);
        self.publications.on_new_tracker();
        self.publications.pump(&mut self.overlay, &mut self.parcels);
    }

    fn on_tracker_message(&mut self, channel: Channel, message: Message) {
        let (now, overlay) = (self.overlay.now, &mut self.overlay);
        self.uplink.heard(now);
        match message {
            Message::Pulse(pulse) => {
                self.reporter.answered(overlay);
                overlay.tracker.population = pulse.population;
                let built =
                    |age: u32| now.plus_secs(-f64::from(age) / 1e3 - overlay.tracker.rtt / 2.0);
                overlay.tracker.last_build =
                    overlay.tracker.last_build.max(pulse.build_age_ms.map(built));
            }
            Message::Introductions(sightings) => self.on_introductions(&sightings, None),
            Message::Connect(sightings) => {
                let built = now.plus_secs(-overlay.tracker.rtt / 2.0);
                overlay.tracker.last_build = overlay.tracker.last_build.max(Some(built));
                for sighting in &sightings {
                    if self.overlay.learn_sighting(sighting, None).is_some() {
                        self.consult(|strategy, overlay| {
                            strategy.on_repair(overlay, sighting.card.id)
                        });
                    }
                }
            }
            Message::Called(card) => overlay.on_called(&card),
            Message::Relay(relay) => self.on_relayed(channel, &relay),
            Message::Found(found) => {
                self.publications.on_found(now, &found);
                self.publications.pump(overlay, &mut self.parcels);
            }
            Message::Shards(shards) => self.uplink.on_shards(&shards.cards),
            Message::HandOff(order) => self.uplink.on_hand_off(overlay, order),
            _ => overlay.counts.malformed += 1,
        }
    }

    fn on_relayed(&mut self, channel: Channel, relay: &Relay) {
        let overlay = &mut self.overlay;
        let Ok(message) = Message::decode(&relay.payload) else {
            return overlay.counts.malformed += 1;
        };
        if let Message::Hello(hello) = &message {
            if let Some(index) = overlay.on_relayed_hello(relay.peer, hello, channel) {
                self.on_route_open(index);
            }
            return;
        }
        let Some((index, _, contact)) = overlay.contacts.get_full_mut(&relay.peer) else { return };
        let route = &mut contact.route;
        let expected = route.can_relay || message == Message::Data(Data::Goodbye);
        if !expected || relay.session != contact.session {
            return;
        }
        if route.can_relay && (route.relayed || route.link.is_none()) {
            (route.awaiting, route.used) = (None, overlay.now);
            overlay.set_relayed(index, true);
        }
        if !self.on_peer_message(index, message) {
            self.overlay.counts.malformed += 1;
        }
    }
}
