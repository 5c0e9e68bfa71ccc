//! The contract with a driver: passes each input and each timeout to the part that it is for.

use neighbourcast_shared::{
    lag::Lag,
    object::SessionId,
    text::printable,
    time::Time,
    transport::{CloseCode, Feedback, Input, Output, Protocol},
    wire::{Alias, Bundled, Data, Dismissal, FromTracker, Payload, Relay, Welcome},
};

use super::peer::{Life, Peer};
use crate::{
    context::Channel,
    event::Event,
    messaging::Messaging,
    objects::Objects,
    overlay::{Arrival, Overlay},
};

impl Protocol for Peer {
    fn handle(&mut self, now: Time, input: Input) {
        let cx = self.overlay.at(now);
        match (self.life, input) {
            (Life::Left, Input::Connected { link, .. }) => cx.out.close(now, link, CloseCode::Left),
            (Life::Left, _) => {}
            (_, input) if self.tracking.owns(cx, &input) => {
                if let Some((channel, message)) = self.tracking.receive(&mut self.overlay, input) {
                    self.on_tracker_message(channel, message);
                }
            }
            (_, input) => {
                let notify = &mut |overlay: &mut Overlay, it| self.strategy.notify(overlay, it);
                if let Some(arrival) = self.overlay.receive(input, notify) {
                    self.on_arrival(arrival);
                }
            }
        }
        self.carrying.carry_soon(&self.overlay, self.objects.as_deref());
        self.settle();
    }

    fn handle_timeout(&mut self, now: Time) {
        self.overlay.at(now);
        if self.life == Life::Left {
            return;
        }
        self.incoming.acknowledge(&mut self.overlay);
        self.carry();
        if self.overlay.cx().own.changes_at().is_some_and(|due| due <= now) {
            self.report_move();
        }
        let Self { overlay, strategy, tracking, outgoing, messaging, .. } = self;
        if overlay.take_alarm() {
            strategy.consult(overlay, |strategy, overlay| strategy.on_alarm(overlay));
        }
        let due = self.timers.fire(now);
        if due.tick {
            due.behind.into_iter().for_each(|behind| tracking.excuse(overlay.cx(), behind));
            overlay.cx_mut().watch_load(due.behind);
            overlay.tick();
            tracking.keep_link(overlay.cx_mut());
            outgoing.tick(overlay);
        }
        if due.step {
            strategy.consult(overlay, |strategy, overlay| strategy.on_step(overlay));
        }
        if due.tick {
            tracking.report(overlay);
            messaging.tick(overlay, outgoing);
        }
        self.crowd.run(overlay, self.objects.as_deref(), due.tick);
        if let Some(objects) = &mut self.objects
            && (due.tick || objects.due().is_some_and(|due| due <= now))
        {
            objects.set_stalled(self.frames.is_stalled(now));
            objects.run(overlay, outgoing, due.tick);
        }
        if due.sweep {
            overlay.sweep(outgoing.receivers());
            messaging.sweep(overlay);
            self.incoming.sweep();
        }
        self.settle();
        self.overlay.cx_mut().flush_relayed_if_due();
    }

    #[inline]
    fn handle_feedback(&mut self, now: Time, feedback: Feedback) {
        let cx = self.overlay.at(now);
        let is_ignored = self.tracking.is_unanswered(cx);
        cx.out.on_feedback(now, feedback, is_ignored);
    }

    fn lag(&self) -> Lag {
        self.lag
    }

    #[inline]
    fn poll_output(&mut self) -> Option<Output> {
        while let Some(peer) = self.overlay.cx_mut().out.pop_status_receiver() {
            self.objects.iter_mut().for_each(|it| it.accompany_status(&mut self.overlay, peer));
        }
        let cx = self.overlay.cx_mut();
        cx.flush_relayed_if_due();
        cx.out.pop()
    }

    #[inline]
    fn poll_timeout(&self) -> Option<Time> {
        let timers = [
            self.incoming.due(),
            self.overlay.cx().own.changes_at(),
            self.overlay.alarm(),
            self.carrying.due(),
            self.overlay.cx().relayed_due(),
            self.messaging.due(),
            self.crowd.due(),
            self.objects.as_ref().and_then(|objects| objects.due()),
        ];
        let next = timers.into_iter().flatten().fold(self.timers.next(), Time::min);
        (self.life != Life::Left).then_some(next)
    }
}

impl Peer {
    /// Does what any input or timeout may have made due.
    #[inline]
    fn settle(&mut self) {
        self.flush();
        self.strategy.report_departures(&mut self.overlay);
        self.finish_leaving();
    }

    fn on_arrival(&mut self, arrival: Arrival) {
        let Self { overlay, outgoing, objects, .. } = self;
        match arrival {
            Arrival::Greeting(peer) => {
                outgoing.pump(overlay, peer);
                self.messaging.on_greeting(peer);
                self.messaging.on_contact_renewed(overlay, outgoing, peer);
                objects.iter_mut().for_each(|objects| objects.rescan(overlay.now()));
            }
            Arrival::Objects(from, exchange) => {
                let objects = objects.get_or_insert_with(Objects::new);
                objects.on_exchange(overlay, from, Channel::Datagram, exchange);
            }
            Arrival::Motions(from, packet) => {
                objects.get_or_insert_with(Objects::new).on_motions(overlay, from, packet);
            }
            Arrival::Bundle(from, bundle) => {
                self.crowd.on_bundle(overlay, objects.as_deref_mut(), from, &bundle)
            }
            Arrival::Subscription(from, it) => self.crowd.on_subscription(overlay, from, it),
            Arrival::Voice(from, speech) => {
                self.messaging.voice().listening.on_speech(overlay, outgoing, from, speech)
            }
            Arrival::Data(from, Data::Unreliable { is_direct, sent_at, data }) => {
                Messaging::on_unreliable(overlay, from.peer(), is_direct, sent_at, data)
            }
            Arrival::Data(from, Data::ReliableAck(seq)) => outgoing.on_ack(overlay, from, seq),
            Arrival::Data(from, entry) => {
                if let Some(payload) = self.incoming.receive(overlay.cx(), from, entry) {
                    self.on_payload(from, payload);
                }
            }
        }
    }

    fn on_payload(&mut self, from: SessionId, payload: Payload) {
        let Self { overlay, outgoing, objects, .. } = self;
        match payload {
            Payload::Message { to, sent_at, data } => {
                self.messaging.on_reliable(overlay, from.peer(), to, sent_at, data)
            }
            Payload::Reception(reception) => {
                self.messaging.voice().speaking.on_reception(from, reception)
            }
            Payload::State(version, data) => overlay.on_state(from.peer(), version, data),
            Payload::Objects(exchange) => {
                let objects = objects.get_or_insert_with(Objects::new);
                objects.on_exchange(overlay, from, Channel::Reliable, exchange);
            }
            Payload::Mail(mail) => {
                objects.get_or_insert_with(Objects::new).on_mail(overlay, outgoing, from, mail)
            }
        }
    }

    fn on_tracker_message(&mut self, channel: Channel, message: FromTracker) {
        let Self { overlay, strategy, outgoing, messaging, .. } = self;
        let notify = &mut |overlay: &mut Overlay, it| strategy.notify(overlay, it);
        match message {
            FromTracker::Welcome(welcome) => self.on_welcome(&welcome),
            FromTracker::Dismissal(why) => self.on_removed(why),
            FromTracker::Introductions(sightings) => overlay.on_introductions(&sightings, notify),
            FromTracker::Connect(sightings) => overlay.on_repairs(&sightings, notify),
            FromTracker::Crowd(news) => {
                news.into_iter().for_each(|it| self.crowd.on_news(overlay, it))
            }
            FromTracker::Samples(samples) => self.crowd.on_samples(overlay, &samples),
            FromTracker::Called(card) => overlay.on_called(&card),
            FromTracker::Relay(relay) => {
                if let Some(arrival) = overlay.on_relayed(channel, &relay, notify) {
                    self.on_arrival(arrival);
                }
            }
            FromTracker::Bundle(all) => all.into_iter().for_each(|it| self.on_bundled(it)),
            FromTracker::Pass(pass, signers) => overlay.on_own_pass(pass, signers),
            FromTracker::Revoked(sessions) => overlay.on_revoked(&sessions),
            FromTracker::Found(found) => messaging.on_found(overlay, outgoing, &found),
            FromTracker::Line(line) => messaging.on_line(overlay.cx_mut(), *line),
            FromTracker::Receipt(receipt) => messaging.on_receipt(overlay, outgoing, receipt),
            FromTracker::Registry(message) => {
                self.objects.get_or_insert_with(Objects::new).on_registry_message(overlay, *message)
            }
            FromTracker::Door(refusal) => {
                if self.travel.on_door(overlay.cx_mut(), refusal) {
                    let tied = self.objects.as_mut().map(|it| it.begin_leaving(overlay, outgoing));
                    self.travel.begin_leaving(overlay.now(), tied.unwrap_or_default());
                }
            }
            FromTracker::Worlds(rooms) => self.travel.on_worlds(overlay.cx_mut(), rooms),
            // Tracking keeps these to itself.
            FromTracker::Answers(_)
            | FromTracker::Pulse(_)
            | FromTracker::ClockReply(..)
            | FromTracker::ClockJumped
            | FromTracker::Disputed(_)
            | FromTracker::Shards(_)
            | FromTracker::HandOff(_)
            | FromTracker::SightLimited(_) => {}
        }
    }

    fn on_bundled(&mut self, Bundled { sender, payload }: Bundled) {
        let relaying = self.overlay.cx_mut().tracker.relaying.as_mut();
        if let Some(Alias { peer, session, .. }) = relaying.and_then(|it| it.resolve(sender)) {
            let relay = Relay { peer, session, payload };
            self.on_tracker_message(Channel::Datagram, FromTracker::Relay(relay));
        }
    }

    fn on_welcome(&mut self, welcome: &Welcome) {
        let Self { overlay, strategy, tracking, outgoing, .. } = self;
        let is_rejoin = tracking.is_rejoining();
        let build = || strategy.build(&welcome.strategy);
        let Some(built) = tracking.on_welcome(overlay.cx_mut(), welcome, build) else { return };
        built.into_iter().for_each(|built| strategy.adopt(overlay, built));
        self.travel.on_new_tracker(overlay.cx_mut());
        tracking.begin_reports(overlay);
        self.crowd.on_unseated(overlay);
        self.messaging.on_new_tracker(overlay, outgoing, is_rejoin, welcome.has_lapsed);
    }

    /// Tells the game, and leaves without waiting for messages to arrive.
    fn on_removed(&mut self, Dismissal { cause, reason }: Dismissal) {
        tracing::debug!(?reason, "removed by the tracker");
        if self.life == Life::Running {
            self.overlay.cx_mut().emit(Event::Removed { cause, reason: printable(&reason) });
        }
        self.life = Life::Leaving { by: self.overlay.now() };
    }
}
