//! Sorts what arrives, from the tracker and from other peers.

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::{
    appearance::Appearance,
    spec::StrategySpec,
    transport::{Input, LinkId},
    wire::{
        Addressed, Audience, Capabilities, Data, Fields, Forwarded, Line, Message, Relay, Sighting,
        Signals, StatusMessage, Welcome, WireError, objects::Exchange,
    },
};

use super::{parcel::Stamp, peer::Peer};
use crate::{
    event::{Event, LeftReason},
    message::Via,
    objects::Objects,
    overlay::{
        Overlay, greeting, learning, links::Link, outbox::Channel, passes, peers::PeerHandle,
        statuses,
    },
    tuning::{DATA_POINTS, DELIVERY_TIMEOUT, MAX_HOPS, STATUS_POINTS},
};

/// What a message takes from its link's allowance.
fn points(message: &Message) -> f64 {
    match message {
        Message::Status(_) | Message::Motion(..) | Message::Brief(..) => STATUS_POINTS,
        Message::Hints(hints) => STATUS_POINTS * hints.len().max(1) as f64,
        Message::Objects(Exchange::Packet(_), _) => STATUS_POINTS,
        // Checking a signature takes as long as many statuses do.
        Message::Pass(..) => 50.0 * STATUS_POINTS,
        Message::Strategy(..) | Message::Objects(..) => DATA_POINTS,
        Message::Data(data) | Message::Stamped(data, ..) => match data {
            Data::State { .. } | Data::Cast(_) => DATA_POINTS,
            // Reliable messages are held back by the game's reading instead, and cannot just be dropped.
            Data::Reliable { .. } | Data::ReliableAck(_) => 0.0,
            Data::StateAck(_) | Data::Goodbye => 1.0,
        },
        _ => 1.0,
    }
}

impl Peer {
    pub(super) fn receive(&mut self, input: Input) {
        let Overlay { cx, router, peers, .. } = &mut self.overlay;
        match input {
            Input::Datagram(link, bytes) => self.on_bytes(link, Channel::Datagram, &bytes),
            Input::Message(link, bytes) => self.on_bytes(link, Channel::Reliable, &bytes),
            Input::Connected { link, id, rtt, binding, .. } if self.tracker.is_pending(link) => {
                self.tracker.on_connected(cx, link, id, rtt, binding);
            }
            Input::Connected { link, id, addr, rtt, binding } => {
                let connected = Link::new(cx.now, id, addr, rtt.as_secs_f64());
                router.links.on_connected(cx, link, connected, binding);
            }
            Input::Path { link, rtt, .. } if cx.tracker.link == Some(link) => {
                cx.tracker.rtt = rtt.as_secs_f64();
            }
            Input::Path { link, rtt, .. } if self.tracker.is_joining(link) => {
                self.tracker.on_joining_path(rtt)
            }
            Input::Path { link, addr, rtt } => {
                router.links.on_path(peers, link, addr, rtt.as_secs_f64())
            }
            Input::Closed(link, cause) if router.links.get(link).is_some() => {
                greeting::on_closed(&mut self.overlay, link, &cause)
            }
            Input::Closed(link, cause) => self.tracker.on_closed(cx, link, cause),
            Input::Done(_) => {}
        }
    }

    /// A kind that a later version added is only counted.
    fn decode(&self, bytes: &[u8]) -> Result<Message, WireError> {
        Message::decode_for(self.overlay.cx.me.capabilities, bytes)
    }

    fn on_bytes(&mut self, id: LinkId, channel: Channel, bytes: &[u8]) {
        let message = self.decode(bytes);
        let Overlay { cx, router, peers, .. } = &mut self.overlay;
        cx.out.charge_receipt(cx.now, bytes.len());
        let message = match message {
            Ok(message) => message,
            Err(WireError::UnknownKind(_)) => return cx.dropped.malformed += 1,
            Err(_) => return greeting::on_malformed(&mut self.overlay, id),
        };
        let Some(link) = router.links.get_mut(id) else {
            return match message {
                Message::Welcome(welcome) if self.tracker.is_joining(id) => {
                    self.on_welcome(&welcome)
                }
                Message::Dismissal(refusal, _) if self.tracker.is_joining(id) => {
                    self.on_refused(*refusal)
                }
                message if cx.tracker.link == Some(id) => self.on_tracker_message(channel, message),
                _ => {}
            };
        };
        if !link.allowance.take(cx.now, points(&message)) {
            return cx.dropped.over_limit += 1;
        }
        if link.is_open() {
            link.handle = peers.select_at(link.peer, link.handle);
            let Some(from) = link.handle else { return };
            peers[from].route.heard_on(cx, id);
            if let Message::Pass(pass, _) = &message {
                passes::on_renewal(&mut self.overlay, id, pass);
            } else if !self.on_peer_message(from, message) {
                greeting::on_malformed(&mut self.overlay, id);
            }
        } else if let Message::Capabilities(theirs, fields) = message {
            link.capabilities = Some((theirs, fields.space()));
            link.shown_pass = fields.get(Fields::PASS).ok().flatten();
        } else if let Message::Hello(hello) = message
            && let Some(handle) = greeting::on_hello(&mut self.overlay, id, &hello)
        {
            self.on_route_open(handle);
        }
    }

    fn on_route_open(&mut self, handle: PeerHandle) {
        let peer = self.overlay.peers[handle].id;
        self.consult(|strategy, overlay| strategy.on_status(overlay, peer));
        self.reliable_out.pump(&mut self.overlay, peer);
        self.state.offer(&mut self.overlay, handle);
        self.objects.iter_mut().for_each(|objects| objects.rescan(self.overlay.cx.now));
    }

    /// Says whether the message was of a kind that peers send.
    fn on_peer_message(&mut self, from: PeerHandle, message: Message) -> bool {
        match message {
            Message::Status(message) => self.on_status(from, &message, Appearance::default()),
            Message::Motion(message, appearance, _) => self.on_status(from, &message, appearance),
            Message::Brief(brief, _) => {
                if let Some(interest) = self.overlay.subject(from).stated_interest() {
                    self.on_status(
                        from,
                        &brief.expand(interest),
                        brief.appearance.unwrap_or_default(),
                    );
                }
            }
            Message::Forwarded(forwarded) => self.on_forwarded(from, forwarded),
            Message::Hints(hints) => self.on_introductions(&hints, Some(from)),
            Message::Data(data) => {
                let delay = Duration::from_secs_f64(self.overlay.peers[from].route.rtt / 2.0);
                let sent_at = self.world_time(self.overlay.cx.now).saturating_sub(delay);
                self.on_data(from, data, Stamp { sent_at, height: None, is_direct: false });
            }
            Message::Stamped(data, micros, fields) => {
                self.on_data(from, data, Stamp::of(micros, &fields))
            }
            Message::Capabilities(theirs, fields) => {
                let (shared, peer) = (self.shared_with(theirs), &mut self.overlay.peers[from]);
                (peer.capabilities, peer.space) = (shared, fields.space());
                // What we have sent it so far lacked our facing and pose.
                if self.overlay.cx.own.appearance != Appearance::default() {
                    peer.doubt_last_status();
                    self.overlay.peers.wake(from);
                }
            }
            Message::Strategy(data, _) => {
                let from = self.overlay.peers[from].id;
                self.consult(|strategy, overlay| strategy.on_message(overlay, from, &data));
            }
            Message::Objects(exchange, _) => {
                let objects = self.objects.get_or_insert_with(Objects::new);
                objects.on_exchange(&mut self.overlay, from, exchange);
            }
            _ => return false,
        }
        true
    }

    fn shared_with(&self, theirs: Capabilities) -> Capabilities {
        theirs.common(self.overlay.cx.me.capabilities)
    }

    fn on_status(&mut self, from: PeerHandle, message: &StatusMessage, appearance: Appearance) {
        let StatusMessage { status, hops, signals, next } = *message;
        let newest = learning::first_hand(
            &mut self.overlay,
            from,
            &status,
            Some(appearance),
            f64::from(next) / 10.0,
        );
        let (peer, forwarding) =
            (&mut self.overlay.peers[from], self.overlay.steering.profile.forwarding);
        if newest {
            peer.signals = signals;
        }
        let (id, unseen) =
            (peer.id, self.overlay.subjects[peer.subject].duplicates.insert(status.seq, newest));
        if unseen || (newest && !forwarding) {
            self.consult(|strategy, overlay| strategy.on_status(overlay, id));
        }
        let Overlay { cx, peers, .. } = &mut self.overlay;
        if unseen && hops > 0 && forwarding {
            let (card, age_ms) = (peers[from].card(), peers[from].route.delay_ms());
            statuses::forward(
                cx,
                peers,
                &Forwarded { status, card, hops: hops.min(MAX_HOPS) - 1, age_ms },
                from,
            );
        }
        if signals.has(Signals::ASK) {
            statuses::answer(cx, peers, from);
        }
    }

    fn on_forwarded(&mut self, sender: PeerHandle, mut forwarded: Forwarded) {
        if !self.overlay.steering.profile.forwarding
            || learning::forwarded(&mut self.overlay, &forwarded, sender).is_none()
        {
            return;
        }
        self.consult(|strategy, overlay| strategy.on_status(overlay, forwarded.card.id));
        let Overlay { cx, peers, .. } = &mut self.overlay;
        if let Some(hops) = forwarded.hops.min(MAX_HOPS).checked_sub(1) {
            forwarded.hops = hops;
            forwarded.age_ms = forwarded.age_ms.saturating_add(peers[sender].route.delay_ms());
            statuses::forward(cx, peers, &forwarded, sender);
        }
    }

    fn on_introductions(&mut self, sightings: &[Sighting], from: Option<PeerHandle>) {
        for sighting in sightings {
            if self.overlay.steering.profile.introductions
                && learning::sighting(&mut self.overlay, sighting, from).is_some()
            {
                self.consult(|strategy, overlay| {
                    strategy.on_introduction(overlay, sighting.card.id)
                });
            }
        }
    }

    fn on_data(&mut self, from: PeerHandle, data: Data, stamp: Stamp) {
        let overlay = &mut self.overlay;
        let (id, session, now) =
            (overlay.peers[from].id, overlay.peers[from].session, overlay.cx.now);
        match data {
            Data::State { version, data } => super::state::receive(overlay, from, version, data),
            Data::StateAck(version) => self.state.on_ack(&mut overlay.peers[from], version),
            Data::Cast(data) => {
                overlay.review(from);
                if !overlay.cx.events.has_room_for_message(data.len()) {
                    overlay.cx.events.note_lag();
                } else if stamp.is_direct {
                    self.deliver(from, data, Via::Direct, stamp);
                } else if overlay.view.shows(&overlay.peers[from]) {
                    self.deliver(from, data, Via::Cast, stamp);
                }
            }
            Data::Reliable { seq, after, session: meant_for, to, data } => {
                let room = overlay.cx.events.has_room_for_message(data.len());
                if meant_for == overlay.cx.me.session
                    && self.reliable_in.accept(now, (id, session), seq, after, room)
                    && let Some(via) = self.via(from, to, stamp)
                {
                    self.deliver(from, data, via, stamp);
                }
            }
            Data::ReliableAck(seq) => self.reliable_out.on_ack(overlay, id, seq),
            Data::Goodbye => overlay.end_session(from, LeftReason::Quit),
        }
    }

    /// How a reliable message reaches the game; none if we are no longer among its audience.
    fn via(&mut self, from: PeerHandle, to: Addressed, stamp: Stamp) -> Option<Via> {
        match to {
            Addressed::Direct => Some(Via::Direct),
            Addressed::Cast => {
                self.overlay.review(from);
                // It may have been cast while we saw the sender, and held up since.
                let last_shown = self.overlay.view.last_shown(&self.overlay.peers[from])?;
                (self.overlay.cx.now - last_shown <= DELIVERY_TIMEOUT).then_some(Via::Cast)
            }
            Addressed::Published(audience) => {
                self.subscriptions.via(&self.overlay.cx, audience, stamp.height)
            }
        }
    }

    fn deliver(&mut self, from: PeerHandle, data: Bytes, via: Via, Stamp { sent_at, .. }: Stamp) {
        let from = self.overlay.peers[from].id;
        self.overlay.cx.events.push(Event::Message { from, data, via, sent_at });
    }

    fn on_line(&mut self, line: Line) {
        let cx = &mut self.overlay.cx;
        let via = self.subscriptions.via(cx, Audience::Group(line.group), None);
        let is_wanted = !cx.access.blocks(line.author.peer);
        let Some(via) = via.filter(|_| is_wanted && self.lines_in.accept(&line)) else { return };
        if !cx.events.has_room_for_message(line.data.len()) {
            return cx.events.note_lag();
        }
        let (from, sent_at) = (line.author.peer, Duration::from_micros(line.sent_at));
        cx.events.push(Event::Message { from, data: line.data, via, sent_at });
    }

    fn on_welcome(&mut self, welcome: &Welcome) {
        let unchanged = self.strategy.is_some() && self.strategy_text == welcome.strategy;
        let is_rejoin = self.tracker.is_rejoining();
        let build = || match unchanged {
            true => Ok(None),
            false => self.strategies.build(&welcome.strategy.parse::<StrategySpec>()?).map(Some),
        };
        let Some(new_strategy) = self.tracker.on_welcome(&mut self.overlay.cx, welcome, build)
        else {
            return;
        };
        if let Some(strategy) = new_strategy {
            self.overlay.steering.profile = strategy.profile();
            (self.strategy, self.strategy_text) = (Some(strategy), welcome.strategy.clone());
        }
        self.reporter.restart(&mut self.overlay);
        self.subscriptions.on_new_tracker();
        self.subscriptions.sync(&mut self.overlay.cx);
        self.publications.on_new_tracker(self.overlay.cx.now, is_rejoin);
        self.publications.pump(&mut self.overlay, &mut self.reliable_out);
    }

    fn on_tracker_message(&mut self, channel: Channel, message: Message) {
        let (now, overlay) = (self.overlay.cx.now, &mut self.overlay);
        let tracker = &mut overlay.cx.tracker;
        self.tracker.heard(now);
        tracker.heard = Some(now);
        match message {
            Message::Pulse(pulse) => {
                self.reporter.answered(tracker);
                let built = |age: u32| now.plus_secs(-f64::from(age) / 1e3 - tracker.rtt / 2.0);
                tracker.last_build = tracker.last_build.max(pulse.build_age_ms.map(built));
                tracker.population = pulse.population;
            }
            Message::Introductions(sightings) => self.on_introductions(&sightings, None),
            Message::Connect(sightings) => {
                tracker.last_build =
                    tracker.last_build.max(Some(now.plus_secs(-tracker.rtt / 2.0)));
                for sighting in &sightings {
                    if learning::sighting(&mut self.overlay, sighting, None).is_some() {
                        self.consult(|strategy, overlay| {
                            strategy.on_repair(overlay, sighting.card.id)
                        });
                    }
                }
            }
            Message::Called(card) => {
                let Some(handle) = overlay.record_for(&card, None) else { return };
                let heard = overlay.subject(handle).belief().map(|belief| belief.estimate.heard);
                overlay.router.on_called(&mut overlay.cx, &mut overlay.peers, handle, &card, heard);
            }
            Message::ClockReply(asked, time, _) => {
                overlay.cx.clock.on_reply(now, asked, time);
                // The first readings follow each other at once, so that the clock is soon right.
                if let Some(request) = overlay.cx.clock.request(now, false) {
                    overlay.cx.send_to_tracker(Channel::Datagram, &request);
                }
            }
            Message::Relay(relay) => self.on_relayed(channel, &relay),
            Message::Found(found) => {
                self.publications.on_found(now, &found);
                self.publications.pump(overlay, &mut self.reliable_out);
            }
            Message::Line(line, _) => self.on_line(*line),
            Message::Receipt(receipt, _) => {
                self.publications.lines.on_receipt(&mut overlay.cx, receipt);
                self.publications.pump(overlay, &mut self.reliable_out);
            }
            Message::FromRegistry(message, _) => {
                self.objects.get_or_insert_with(Objects::new).on_registry_message(overlay, *message)
            }
            Message::Pass(pass, fields) => passes::on_own(overlay, pass, &fields),
            Message::Revoked(sessions, _) => passes::on_revoked(overlay, &sessions),
            Message::Dismissal(dismissal, _) => self.on_removed(dismissal.0),
            Message::Disputed(peers, _) => {
                self.auditor.iter_mut().for_each(|auditor| auditor.on_disputed(overlay, &peers))
            }
            Message::Shards(shards) => self.tracker.on_shards(&overlay.cx, &shards.cards),
            Message::HandOff(order) => self.tracker.on_hand_off(&mut overlay.cx, order),
            Message::Capabilities(theirs, fields) => {
                tracker.ipv4 = fields.get(Fields::TRACKER_IPV4).ok().flatten();
                if let Ok(Some(rate)) = fields.get(Fields::RELAY_RATE) {
                    overlay.cx.out.set_relay_rate(now, rate);
                }
                overlay.cx.access.on_terms(&fields);
                let auditor = self.auditor.take().unwrap_or_default();
                self.auditor = fields.has(Fields::AUDITS).then_some(auditor);
                self.overlay.cx.tracker.capabilities = self.shared_with(theirs)
            }
            _ => overlay.cx.dropped.malformed += 1,
        }
    }

    fn on_relayed(&mut self, channel: Channel, relay: &Relay) {
        let Ok(message) = self.decode(&relay.payload) else {
            return self.overlay.cx.dropped.malformed += 1;
        };
        let overlay = &mut self.overlay;
        if let Message::Hello(hello) = &message {
            if let Some(handle) = greeting::on_relayed_hello(overlay, relay.peer, hello, channel) {
                self.on_route_open(handle);
            }
            return;
        }
        let Some(from) = overlay.peers.select(relay.peer) else { return };
        let peer = &mut overlay.peers[from];
        let expected = peer.route.can_relay() || message == Message::Data(Data::Goodbye);
        if expected && relay.session == peer.session {
            peer.route.heard_by_relay(&mut overlay.cx);
            if !self.on_peer_message(from, message) {
                self.overlay.cx.dropped.malformed += 1;
            }
        }
    }
}
