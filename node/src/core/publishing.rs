//! Publications that wait for the tracker to name their receivers.

use std::collections::VecDeque;

use neighbourcast_shared::{
    bucket::Bucket,
    id::GroupId,
    time::Time,
    tuning::REJOIN_SETTLING,
    wire::{Addressed, Audience, Card, Found, Lookup, LookupRefusal, MAX_LINE, ToTracker},
};

use super::{lines::LinesOut, parcel::Parcel, reliable_out::ReliableOut};
use crate::{
    error::SendFailure,
    event::Event,
    message::MessageId,
    overlay::{Overlay, events::Events, outbox::Channel},
    tuning::{
        DELIVERY_TIMEOUT, DIALS_A_PUBLICATION, LOOKUP_BACKOFF, MAX_LOOKUPS, RELAYED_PUBLICATIONS,
    },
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

#[derive(Debug)]
pub(super) struct Publications {
    pub lines: LinesOut,
    relayed: Bucket,
    waiting: VecDeque<Publication>,
    requests: u32,
    lookups: usize,
    paused_until: Option<Time>,
}

impl Publications {
    pub fn new() -> Self {
        let (lines, waiting, requests, lookups, paused_until) = Default::default();
        Self { lines, relayed: RELAYED_PUBLICATIONS, waiting, requests, lookups, paused_until }
    }

    pub fn len(&self) -> usize {
        self.waiting.len() + self.lines.len()
    }

    pub fn push(&mut self, now: Time, id: MessageId, audience: Audience, parcel: Parcel) {
        self.waiting.push_back(Publication {
            id,
            audience,
            parcel,
            made: now,
            request: None,
            // A party's members may be in other worlds, where only the tracker reaches them.
            receivers: matches!(audience, Audience::Group(it) if it.is_party())
                .then_some(Err(SendFailure::TooManySubscribers)),
        });
    }

    pub fn on_new_tracker(&mut self, now: Time, is_rejoin: bool) {
        self.lines.on_new_tracker();
        if is_rejoin {
            self.paused_until = Some(now + REJOIN_SETTLING);
        }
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
        while let Some(first) = self.waiting.front()
            && (first.receivers.is_some() || now - first.made > DELIVERY_TIMEOUT)
        {
            let line_to = Self::line_to(first);
            // A change of way must not let a publication overtake those before it.
            let must_wait = match first.audience {
                _ if line_to.is_some() => reliable.holds(first.audience),
                Audience::Group(group) => self.lines.holds(now, group),
                Audience::Area(_) => false,
            };
            let Some(first) = self.waiting.pop_front_if(|_| !must_wait) else { break };
            match line_to {
                Some(group) => self.lines.push(&overlay.cx, first.id, group, first.parcel),
                None => self.hand_on(overlay, reliable, first),
            }
        }
        self.lines.pump(&mut overlay.cx);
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
            overlay.cx.send_to_tracker(Channel::Reliable, &ToTracker::Lookup(lookup));
        }
    }

    /// The group, if this publication is to go as a line.
    fn line_to(publication: &Publication) -> Option<GroupId> {
        let Audience::Group(group) = publication.audience else { return None };
        let is_large = matches!(publication.receivers, Some(Err(SendFailure::TooManySubscribers)));
        let fits = publication.parcel.data.len() <= MAX_LINE;
        (fits && is_large).then_some(group)
    }

    /// Queues a publication for each of its receivers, or reports why there are none.
    fn hand_on(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut ReliableOut,
        publication: Publication,
    ) {
        let (now, Publication { id, audience, mut parcel, receivers, .. }) =
            (overlay.cx.now, publication);
        let cards = receivers.unwrap_or(Err(SendFailure::NoTracker)).unwrap_or_else(|reason| {
            overlay.cx.events.push(Event::SendFailed { id, to: None, reason });
            Vec::new()
        });
        let is_unlinked =
            |card: &&Card| overlay.peers.get(card.id).is_none_or(|it| !it.route.is_direct());
        parcel.prefers_relay = parcel.data.len() <= MAX_LINE
            && cards.iter().filter(is_unlinked).count() > DIALS_A_PUBLICATION
            && overlay.cx.out.relays_freely()
            && self.relayed.take(now, 1.0);
        for card in &cards {
            let Some(handle) = overlay.record_for(card, None) else {
                let reason = SendFailure::Unreachable;
                overlay.cx.events.push(Event::SendFailed { id, to: Some(card.id), reason });
                continue;
            };
            if !overlay.peers[handle].is_current(now) {
                overlay.adopt_card(handle, card, None);
            }
            reliable.push(
                overlay,
                card.id,
                id,
                Addressed::Published(audience, parcel.height),
                parcel.clone(),
            );
        }
    }

    pub fn abandon(&mut self, events: &mut Events) {
        self.lines.abandon(events, SendFailure::SenderLeft);
        for Publication { id, .. } in self.waiting.drain(..) {
            events.push(Event::SendFailed { id, to: None, reason: SendFailure::SenderLeft });
        }
    }
}
