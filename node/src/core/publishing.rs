//! Subscriptions, and publications that wait for the tracker to name their receivers.

use std::collections::VecDeque;

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    geometry::Disc,
    id::GroupId,
    time::Time,
    wire::{
        Addressed, Audience, Card, Found, Lookup, LookupRefusal, MAX_AREAS, MAX_GROUPS, Message,
        Subscriptions,
    },
};

use super::parcels::{PATIENCE, Parcels};
use crate::{
    error::{InputError, SendFailure},
    event::Event,
    message::{MessageId, Via},
    overlay::{Overlay, outbox::Channel},
};

/// The most publications that wait for the tracker.
pub const MAX_PUBLICATIONS: usize = 1024;
/// The most lookups under way. Publications to one audience that queue behind them share the next.
const MAX_LOOKUPS: usize = 4;

/// What this peer listens to from afar.
#[derive(Debug)]
pub(super) struct Listening {
    wire: Subscriptions,
    /// The names of `wire.groups`, in the same order.
    names: Vec<String>,
    changed: bool,
    /// A game that moves an area every frame must not flood the tracker.
    updates: Bucket,
}

impl Listening {
    pub fn new() -> Self {
        let updates = Bucket::new(5.0, 16.0);
        Self { wire: Subscriptions::default(), names: Vec::new(), changed: false, updates }
    }

    pub fn subscribe(&mut self, area: Disc) -> Result<(), InputError> {
        if !self.wire.areas.contains(&area) {
            room_for_one_more("areas", self.wire.areas.len(), MAX_AREAS)?;
            self.wire.areas.push(area);
            self.changed = true;
        }
        Ok(())
    }

    pub fn unsubscribe(&mut self, area: Disc) {
        self.changed |= self.wire.areas.extract_if(.., |own| *own == area).count() > 0;
    }

    pub fn join(&mut self, group: &str) -> Result<(), InputError> {
        if !self.names.iter().any(|name| name == group) {
            room_for_one_more("groups", self.names.len(), MAX_GROUPS)?;
            self.names.push(group.into());
            self.wire.groups.push(GroupId::named(group));
            self.changed = true;
        }
        Ok(())
    }

    pub fn leave(&mut self, group: &str) {
        if let Some(index) = self.names.iter().position(|name| name == group) {
            self.names.remove(index);
            self.wire.groups.remove(index);
            self.changed = true;
        }
    }

    /// How a publication reaches the game; none if we no longer listen to its audience.
    pub fn via(&self, audience: Audience) -> Option<Via> {
        match audience {
            Audience::Area(area) => self.wire.include(audience).then_some(Via::Area(area)),
            Audience::Group(group) => {
                let index = self.wire.groups.iter().position(|&own| own == group)?;
                Some(Via::Group(self.names[index].clone()))
            }
        }
    }

    pub fn on_new_tracker(&mut self) {
        self.changed = self.wire != Subscriptions::default();
    }

    /// Tells the tracker of changes.
    pub fn sync(&mut self, overlay: &mut Overlay) {
        if self.changed && overlay.tracker.link.is_some() && self.updates.take(overlay.now, 1.0) {
            self.changed = false;
            overlay.send_to_tracker(Channel::Reliable, &Message::Subscriptions(self.wire.clone()));
        }
    }
}

fn room_for_one_more(what: &'static str, count: usize, limit: usize) -> Result<(), InputError> {
    if count < limit { Ok(()) } else { Err(InputError::TooMany { what, limit }) }
}

#[derive(Debug)]
struct Publication {
    id: MessageId,
    audience: Audience,
    data: Bytes,
    made: Time,
    ticket: Option<u32>,
    receivers: Option<Result<Vec<Card>, SendFailure>>,
}

#[derive(Debug, Default)]
pub(super) struct Publications {
    waiting: VecDeque<Publication>,
    tickets: u32,
    lookups: usize,
    paused_until: Time,
}

impl Publications {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn push(&mut self, now: Time, id: MessageId, audience: Audience, data: Bytes) {
        self.waiting.push_back(Publication {
            id,
            audience,
            data,
            made: now,
            ticket: None,
            receivers: None,
        });
    }

    pub fn on_new_tracker(&mut self) {
        self.lookups = 0;
        self.waiting.iter_mut().for_each(|publication| publication.ticket = None);
    }

    pub fn on_found(&mut self, now: Time, found: &Found) {
        self.lookups = self.lookups.saturating_sub(1);
        for publication in self.waiting.iter_mut().filter(|it| it.ticket == Some(found.ticket)) {
            match &found.subscribers {
                Ok(cards) => publication.receivers = Some(Ok(cards.clone())),
                Err(LookupRefusal::TooMany) => {
                    publication.receivers = Some(Err(SendFailure::TooManySubscribers))
                }
                Err(LookupRefusal::Busy) => {
                    (publication.ticket, self.paused_until) = (None, now.plus_secs(0.1))
                }
            }
        }
    }

    /// Hands on the publications whose receivers are known, in order, and asks about the next.
    pub fn pump(&mut self, overlay: &mut Overlay, parcels: &mut Parcels) {
        let now = overlay.now;
        let settled = |it: &mut Publication| it.receivers.is_some() || now - it.made > PATIENCE;
        while let Some(Publication { id, audience, data, receivers, .. }) =
            self.waiting.pop_front_if(settled)
        {
            let cards = receivers.unwrap_or(Err(SendFailure::NoTracker)).unwrap_or_else(|reason| {
                overlay.events.push(Event::SendFailed { id, to: None, reason });
                Vec::new()
            });
            for card in &cards {
                let Some(index) = overlay.contact_for(card, None) else {
                    let reason = SendFailure::Unreachable;
                    overlay.events.push(Event::SendFailed { id, to: Some(card.id), reason });
                    continue;
                };
                if !overlay.contacts[index].heard.is_current(now) {
                    overlay.adopt_card(index, card, None);
                }
                parcels.push(overlay, index, id, Addressed::Published(audience), data.clone());
            }
        }
        while self.lookups < MAX_LOOKUPS
            && overlay.tracker.link.is_some()
            && now >= self.paused_until
        {
            let mut unasked = self
                .waiting
                .iter_mut()
                .filter(|it| it.ticket.is_none() && it.receivers.is_none())
                .peekable();
            let Some(audience) = unasked.peek().map(|first| first.audience) else { return };
            (self.tickets, self.lookups) = (self.tickets.wrapping_add(1), self.lookups + 1);
            unasked
                .filter(|it| it.audience == audience)
                .for_each(|it| it.ticket = Some(self.tickets));
            let lookup = Lookup { ticket: self.tickets, audience };
            overlay.send_to_tracker(Channel::Reliable, &Message::Lookup(lookup));
        }
    }

    pub fn abandon(&mut self, overlay: &mut Overlay) {
        for Publication { id, .. } in self.waiting.drain(..) {
            overlay.events.push(Event::SendFailed {
                id,
                to: None,
                reason: SendFailure::SenderLeft,
            });
        }
    }
}
