//! Statuses and other messages on their way to a contact.

use bytes::Bytes;
use neighbourcast_shared::wire::{Card, Forwarded, Message, Relay, Signals, Status, StatusMessage};

use super::{Overlay, contact::Told, outbox::Channel};

/// A peer this deep in range surely lists us, so its silence means that the route is broken.
const SURELY_IN_RANGE: f64 = 0.7;
/// Seconds of unexpected silence after which our statuses ask for an answer.
const ASK_AFTER: f64 = 0.4;
/// Seconds of budget that forwarding leaves for our own statuses.
const FORWARDING_RESERVE: f64 = 0.15;

/// Seconds without a status after which a neighbour gets one whatever the budget says.
const STARVING: f64 = 0.75;

impl Overlay {
    /// Sends by the contact's route, if it has one.
    #[inline]
    pub(crate) fn send(&mut self, index: usize, channel: Channel, bytes: Bytes) {
        let route = &mut self.contacts[index].route;
        route.used = self.now;
        match route.link {
            _ if route.relayed => self.relay(index, channel, bytes),
            Some(link) => self.out.send(self.now, link, channel, bytes),
            None => {}
        }
    }

    pub(crate) fn relay(&mut self, index: usize, channel: Channel, payload: Bytes) {
        let relay = Relay { peer: self.contacts[index].id, session: self.me.session, payload };
        self.send_to_tracker(channel, &Message::Relay(relay));
    }

    pub(crate) fn send_to_tracker(&mut self, channel: Channel, message: &Message) {
        if let Some(link) = self.tracker.link {
            self.out.send(self.now, link, channel, message.encode());
        }
    }

    /// Sends a status, and promises the next within `next` seconds; 0 promises none.
    pub(crate) fn tell(&mut self, index: usize, status: Status, signals: Signals, next: f64) {
        let update = StatusMessage { status, hops: 0, signals, next: tenths(next) };
        self.send_update(index, &update, Message::Status(update).encode());
    }

    fn send_update(&mut self, index: usize, update: &StatusMessage, bytes: Bytes) {
        let (now, contact) = (self.now, &mut self.contacts[index]);
        let due = now.plus_secs(f64::from(update.next) / 10.0);
        contact.told = Told { status: update.status, at: now, signals: update.signals, due };
        if update.signals.has(Signals::ASK) {
            contact.route.awaiting.get_or_insert(now);
            self.wake(index);
        }
        self.send(index, Channel::Datagram, bytes);
    }

    /// Answers a peer that asked for a status, unless one has crossed its question.
    pub(crate) fn answer(&mut self, index: usize) {
        let (now, contact) = (self.now, &self.contacts[index]);
        let since = now.secs_since(contact.told.at);
        if since >= contact.route.rtt.max(0.02)
            && (since >= STARVING || self.out.has_room(now, 0.0))
        {
            let signals = contact.told.signals.with(Signals::ASK, false);
            let next = contact.told.due.secs_since(now).max(0.0);
            let status = self.own.status(now);
            self.tell(index, status, signals, next);
        }
    }

    /// Sends one status to many. Under a budget the nearest and the longest unserved go first.
    pub(super) fn broadcast(&mut self, mut receivers: Vec<usize>, hops: u8) {
        let now = self.now;
        if self.out.is_limited() {
            let urgency = |&index: &usize| {
                let contact = &self.contacts[index];
                now.secs_since(contact.told.at) / (1.0 + self.range(contact.id).min(3.0))
            };
            receivers.sort_by(|a, b| urgency(b).total_cmp(&urgency(a)));
        }
        let status = self.own.status(now);
        let update = StatusMessage {
            status,
            hops,
            signals: Signals::NONE,
            next: tenths(self.step.as_secs_f64()),
        };
        let bytes = Message::Status(update).encode();
        for index in receivers {
            let contact = &mut self.contacts[index];
            if now.secs_since(contact.told.at) < STARVING && !self.out.has_room(now, 0.0) {
                continue;
            }
            let reach = status.mover.interest.mutual_reach(contact.fix.interest);
            let distance =
                status.mover.course.ground().distance(contact.fix.mover(now).course.ground());
            if distance < SURELY_IN_RANGE * reach {
                contact.route.awaiting.get_or_insert(now);
            }
            if contact.route.is_late(now, ASK_AFTER + self.step.as_secs_f64()) {
                let asking = StatusMessage { signals: Signals::ASK, ..update };
                self.send_update(index, &asking, Message::Status(asking).encode());
            } else {
                self.send_update(index, &update, bytes.clone());
            }
        }
    }

    /// Passes a status on to the list, except to its author and to `sender`.
    pub(crate) fn forward(&mut self, forwarded: &Forwarded, sender: usize) {
        let mut encoded: Option<(Card, Bytes)> = None;
        let same_for_all =
            forwarded.card.local.is_empty() && !forwarded.card.addr.ip().is_loopback();
        for index in 0..self.contacts.len() {
            let contact = &self.contacts[index];
            // The tracker relays only what cannot be had otherwise.
            let direct = contact.route.link.is_some() && !contact.route.relayed;
            if contact.listed.is_none()
                || !direct
                || index == sender
                || contact.id == forwarded.card.id
            {
                continue;
            }
            if !self.out.has_room(self.now, FORWARDING_RESERVE) {
                return;
            }
            if let Some((_, bytes)) = encoded.as_ref().filter(|_| same_for_all) {
                self.send(index, Channel::Datagram, bytes.clone());
                continue;
            }
            let Some(card) = forwarded.card.for_receiver(contact.addr.ip()) else { continue };
            let bytes = match &encoded {
                Some((last, bytes)) if *last == card => bytes.clone(),
                _ => {
                    let message =
                        Message::Forwarded(Forwarded { card: card.clone(), ..*forwarded });
                    encoded.insert((card, message.encode())).1.clone()
                }
            };
            self.send(index, Channel::Datagram, bytes);
        }
    }
}

fn tenths(seconds: f64) -> u8 {
    (seconds * 10.0 - 1e-6).ceil() as u8
}
