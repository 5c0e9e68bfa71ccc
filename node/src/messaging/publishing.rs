//! Publications that wait for the tracker to name their receivers.

use std::collections::VecDeque;

use neighbourcast_shared::{
    bucket::Bucket,
    id::GroupId,
    time::Time,
    tuning::REJOIN_SETTLING,
    wire::{Addressed, Audience, Card, Found, Lookup, LookupRefusal, MAX_LINE, Receipt, ToTracker},
};

use super::{draft::Draft, lines::LinesOut};
use crate::{
    context::{Channel, Context},
    error::SendFailure,
    event::Event,
    overlay::Overlay,
    reliable::{Outgoing, Parcel},
    tuning::{
        DELIVERY_TIMEOUT, DIALS_A_PUBLICATION, LOOKUP_BACKOFF, MAX_LOOKUPS, RELAYED_PUBLICATIONS,
    },
};

#[derive(Debug)]
struct Publication {
    draft: Draft,
    audience: Audience,
    /// The height of the sphere that it is published to.
    height: Option<f64>,
    made: Time,
    request: Option<u32>,
    receivers: Option<Result<Vec<Card>, SendFailure>>,
}

#[derive(Debug)]
pub(super) struct Publications {
    lines: LinesOut,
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

    pub fn push(&mut self, now: Time, draft: Draft, audience: Audience, height: Option<f64>) {
        self.waiting.push_back(Publication {
            draft,
            audience,
            height,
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

    pub fn on_receipt(&mut self, cx: &mut Context, receipt: Receipt) {
        self.lines.on_receipt(cx, receipt);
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
    pub fn pump(&mut self, overlay: &mut Overlay, reliable: &mut Outgoing) {
        let now = overlay.now();
        while let Some(first) = self.waiting.front()
            && (first.receivers.is_some() || now - first.made > DELIVERY_TIMEOUT)
        {
            let line_to = self.line_to(first);
            // A change of way must not let a publication overtake those before it.
            let must_wait = match first.audience {
                _ if line_to.is_some() => reliable.holds(first.audience),
                Audience::Group(group) => self.lines.holds(now, group),
                Audience::Area(_) => false,
            };
            let Some(first) = self.waiting.pop_front_if(|_| !must_wait) else { break };
            match line_to {
                Some(group) => self.lines.push(overlay.cx(), group, first.draft),
                None => self.hand_on(overlay, reliable, first),
            }
        }
        let cx = overlay.cx_mut();
        self.lines.pump(cx);
        while self.lookups < MAX_LOOKUPS
            && cx.tracker.link.is_some()
            && Some(now) >= self.paused_until
        {
            let mut unasked = self
                .waiting
                .iter_mut()
                .filter(|it| it.request.is_none() && it.receivers.is_none())
                .peekable();
            let Some(audience) = unasked.peek().map(|first| first.audience) else { return };
            self.requests = self.requests.wrapping_add(1);
            self.lookups += 1;
            unasked
                .filter(|it| it.audience == audience)
                .for_each(|it| it.request = Some(self.requests));
            let lookup = Lookup { ticket: self.requests, audience };
            cx.send_to_tracker(Channel::Reliable, &ToTracker::Lookup(lookup));
        }
    }

    /// The group, if this publication is to go as a line.
    fn line_to(&self, publication: &Publication) -> Option<GroupId> {
        let Audience::Group(group) = publication.audience else { return None };
        let is_large = matches!(publication.receivers, Some(Err(SendFailure::TooManySubscribers)));
        let fits = publication.draft.data.len() <= MAX_LINE;
        (fits && (is_large || self.lines.is_in_use(group))).then_some(group)
    }

    /// Queues a publication for each of its receivers, or reports why there are none.
    fn hand_on(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        publication: Publication,
    ) {
        let Publication { draft, audience, height, receivers, .. } = publication;
        let fail = |overlay: &mut Overlay, to, reason| {
            overlay.cx_mut().emit(Event::SendFailed { id: draft.id, to, reason })
        };
        let cards = match receivers.unwrap_or(Err(SendFailure::NoTracker)) {
            Ok(cards) => cards,
            Err(reason) => return fail(overlay, None, reason),
        };
        if let Audience::Group(group) = audience {
            self.lines.end_use(group);
        }
        let is_unlinked = |card: &&Card| overlay.contact(card.id).is_none_or(|it| !it.is_direct());
        let prefers_relay = draft.data.len() <= MAX_LINE
            && cards.iter().filter(is_unlinked).count() > DIALS_A_PUBLICATION
            && overlay.cx().out.relays_freely()
            && self.relayed.take(overlay.now(), 1.0);
        let parcel =
            Parcel { prefers_relay, ..draft.reliable(Addressed::Published(audience, height)) };
        for card in &cards {
            match overlay.learn_card(card) {
                true => reliable.push(overlay, card.id, parcel.clone()),
                false => fail(overlay, Some(card.id), SendFailure::Unreachable),
            }
        }
    }

    pub fn abandon(&mut self, cx: &mut Context) {
        self.lines.abandon(&mut cx.events, SendFailure::SenderLeft);
        for Publication { draft, .. } in self.waiting.drain(..) {
            cx.emit(Event::SendFailed { id: draft.id, to: None, reason: SendFailure::SenderLeft });
        }
    }
}
