//! Publications that wait for the tracker to name their receivers.

use std::collections::VecDeque;

use neighbourcast_shared::{
    time::Time,
    wire::{Addressed, Audience, Card, Found, Lookup, LookupRefusal, Message},
};

use super::{parcel::Parcel, reliable_out::ReliableOut};
use crate::{
    error::SendFailure,
    event::Event,
    message::MessageId,
    overlay::{Overlay, events::Events, outbox::Channel},
    tuning::{DELIVERY_TIMEOUT, LOOKUP_BACKOFF, MAX_LOOKUPS},
};

#[derive(Debug)]
struct Publication {
    id: MessageId,
    audience: Audience,
    parcel: Parcel,
    made: Time,
    request: Option<u32>,
    receivers: Option<Result<Vec<Card>, SendFailure>>,
}

#[derive(Debug, Default)]
pub(super) struct Publications {
    waiting: VecDeque<Publication>,
    requests: u32,
    lookups: usize,
    paused_until: Option<Time>,
}

impl Publications {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn push(&mut self, now: Time, id: MessageId, audience: Audience, parcel: Parcel) {
        self.waiting.push_back(Publication {
            id,
            audience,
            parcel,
            made: now,
            request: None,
            receivers: None,
        });
    }

    pub fn on_new_tracker(&mut self) {
        self.lookups = 0;
        self.waiting.iter_mut().for_each(|publication| publication.request = None);
    }

    pub fn on_found(&mut self, now: Time, found: &Found) {
        self.lookups = self.lookups.saturating_sub(1);
        for publication in self.waiting.iter_mut().filter(|it| it.request == Some(found.ticket)) {
            match &found.subscribers {
                Ok(cards) => publication.receivers = Some(Ok(cards.clone())),
                Err(LookupRefusal::TooMany) => {
                    publication.receivers = Some(Err(SendFailure::TooManySubscribers))
                }
                Err(LookupRefusal::Busy) => {
                    (publication.request, self.paused_until) = (None, Some(now + LOOKUP_BACKOFF))
                }
            }
        }
    }

    /// Hands on the publications whose receivers are known, in order, and asks about the next.
    pub fn pump(&mut self, overlay: &mut Overlay, reliable: &mut ReliableOut) {
        let now = overlay.cx.now;
        let settled =
            |it: &mut Publication| it.receivers.is_some() || now - it.made > DELIVERY_TIMEOUT;
        while let Some(Publication { id, audience, parcel, receivers, .. }) =
            self.waiting.pop_front_if(settled)
        {
            let cards = receivers.unwrap_or(Err(SendFailure::NoTracker)).unwrap_or_else(|reason| {
                overlay.cx.events.push(Event::SendFailed { id, to: None, reason });
                Vec::new()
            });
            for card in &cards {
                let Some(handle) = overlay.record_for(card, None) else {
                    let reason = SendFailure::Unreachable;
                    overlay.cx.events.push(Event::SendFailed { id, to: Some(card.id), reason });
                    continue;
                };
                if !overlay.peers[handle].is_current(now) {
                    overlay.adopt_card(handle, card, None);
                }
                reliable.push(overlay, card.id, id, Addressed::Published(audience), parcel.clone());
            }
        }
        while self.lookups < MAX_LOOKUPS
            && overlay.cx.tracker.link.is_some()
            && Some(now) >= self.paused_until
        {
            let mut unasked = self
                .waiting
                .iter_mut()
                .filter(|it| it.request.is_none() && it.receivers.is_none())
                .peekable();
            let Some(audience) = unasked.peek().map(|first| first.audience) else { return };
            (self.requests, self.lookups) = (self.requests.wrapping_add(1), self.lookups + 1);
            unasked
                .filter(|it| it.audience == audience)
                .for_each(|it| it.request = Some(self.requests));
            let lookup = Lookup { ticket: self.requests, audience };
            overlay.cx.send_to_tracker(Channel::Reliable, &Message::Lookup(lookup));
        }
    }

    pub fn abandon(&mut self, events: &mut Events) {
        for Publication { id, .. } in self.waiting.drain(..) {
            events.push(Event::SendFailed { id, to: None, reason: SendFailure::SenderLeft });
        }
    }
}
