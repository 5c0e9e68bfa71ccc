//! Messages to objects, which follow an object from owner to owner until one acknowledges them.

use std::collections::VecDeque;

use bytes::Bytes;
use neighbourcast_shared::{
    object::{Holder, ObjectId},
    table::Table,
    time::Time,
    wire::{
        Fields, Message,
        objects::{Exchange, Letter},
    },
};

use super::{catalogue::Catalogue, sources::send, streams::keep_route, tuning::*};
use crate::{
    error::SendFailure,
    event::Event,
    message::MessageId,
    overlay::{Overlay, events::Events, outbox::Channel, peers::PeerHandle},
    tuning::{DELIVERY_TIMEOUT, TICK},
};

#[derive(Default)]
pub(super) struct Letters {
    outgoing: Table<ObjectId, Queue>,
    /// For each sender and object, the last letter that was delivered, and its age. That is counted
    /// in ticks, so that a jump of the clock cannot let a repeat through.
    delivered: Table<(Holder, ObjectId), (u64, u32)>,
}

/// The letters to one object, oldest first.
#[derive(Default)]
struct Queue {
    letters: VecDeque<(MessageId, Bytes, Time)>,
    /// The owner that has been sent the first so many.
    sent: Option<(Holder, usize)>,
    /// When the first of those went, and how many times it has.
    since: Option<Time>,
    tries: u32,
}

impl Queue {
    fn fail(&mut self, events: &mut Events, reason: SendFailure, queued_by: Time) {
        while let Some((id, ..)) = self.letters.pop_front_if(|letter| letter.2 <= queued_by) {
            events.push(Event::SendFailed { id, to: None, reason });
            self.sent = None;
        }
    }

    fn send(&mut self, overlay: &mut Overlay, object: ObjectId, owner: Holder) {
        let Some(handle) = overlay.peers.find(owner.peer()) else { return };
        keep_route(overlay, handle);
        let (cx, route) = (&mut overlay.cx, &mut overlay.peers[handle].route);
        let (now, wait) = (cx.now, backoff(self.tries) * LETTER_RETRY.at(route.rtt));
        let is_late = self.since.is_some_and(|since| now.secs_since(since) >= wait);
        let mut count =
            self.sent.filter(|sent| sent.0 == owner && !is_late).map_or(0, |sent| sent.1);
        while count < self.letters.len().min(LETTER_WINDOW)
            && route.is_open()
            && route.has_room_for_data(cx)
        {
            if count == 0 {
                (self.since, self.tries) = (Some(now), self.tries.saturating_add(1));
            }
            let (id, data, _) = self.letters[count].clone();
            let after = count.checked_sub(1).map_or(0, |before| self.letters[before].0.0);
            let letter = Exchange::Letter(Letter { object, seq: id.0, after, data });
            route.send_data(
                cx,
                Channel::Datagram,
                Message::Objects(letter, Fields::default()).encode(),
            );
            count += 1;
            self.sent = Some((owner, count));
        }
    }
}

impl Letters {
    pub fn len(&self) -> usize {
        self.outgoing.values().map(|queue| queue.letters.len()).sum()
    }

    pub fn has_room(&self, object: ObjectId) -> bool {
        self.len() < MAX_LETTERS.0
            && self.outgoing.get(&object).is_none_or(|it| it.letters.len() < MAX_LETTERS.1)
    }

    pub fn push(&mut self, now: Time, object: ObjectId, id: MessageId, data: Bytes) {
        self.outgoing.entry(object).or_default().letters.push_back((id, data, now));
    }

    /// Sends or delivers what is due, and fails what cannot arrive.
    pub fn run(&mut self, overlay: &mut Overlay, catalogue: &Catalogue) {
        let (now, me) = (overlay.cx.now, overlay.cx.me.id);
        self.outgoing.retain(|&object, queue| {
            let events = &mut overlay.cx.events;
            queue.fail(events, SendFailure::Unreachable, now - DELIVERY_TIMEOUT);
            match catalogue.known.get(&object) {
                None => queue.fail(events, SendFailure::ReceiverLeft, Time::NEVER),
                Some(known) if known.holding().is_none() => {
                    queue.send(overlay, object, known.owner)
                }
                Some(_) => {
                    while let Some((_, data, _)) =
                        queue.letters.pop_front_if(|it| events.has_room_for_message(it.1.len()))
                    {
                        events.push(Event::ObjectMessage { object, from: me, data });
                        queue.sent = None;
                    }
                }
            }
            !queue.letters.is_empty()
        });
    }

    pub fn tick(&mut self) {
        self.delivered.retain(|_, (_, age)| {
            *age += 1;
            *age * TICK < CORRESPONDENT_MEMORY
        });
    }

    pub fn abandon(&mut self, events: &mut Events) {
        for (_, mut queue) in self.outgoing.drain(..) {
            queue.fail(events, SendFailure::SenderLeft, Time::NEVER);
        }
    }

    pub fn on_ack(&mut self, now: Time, from: Holder, object: ObjectId, seq: u64) {
        let Some(queue) = self.outgoing.get_mut(&object) else { return };
        while let Some((to, count @ 1..)) = &mut queue.sent
            && *to == from
            && queue.letters.pop_front_if(|letter| letter.0.0 <= seq).is_some()
        {
            *count -= 1;
            (queue.since, queue.tries) = (Some(now), 0);
        }
    }

    /// Delivers a letter if it is the next for an object of ours. One that was is acknowledged again.
    pub fn on_letter(
        &mut self,
        overlay: &mut Overlay,
        from: PeerHandle,
        letter: Letter,
        is_ours: bool,
    ) {
        let (cx, peer) = (&mut overlay.cx, &mut overlay.peers[from]);
        let Letter { object, seq, after, data } = letter;
        let key = (Holder::new(peer.id, peer.session), object);
        let mut last = self.delivered.get(&key).map_or(0, |last| last.0);
        let has_room = cx.events.has_room_for_message(data.len())
            && (last > 0 || self.delivered.len() < MAX_CORRESPONDENTS);
        if is_ours && has_room && seq > last && after <= last {
            last = seq;
            self.delivered.insert(key, (last, 0));
            cx.events.push(Event::ObjectMessage { object, from: peer.id, data });
        }
        if last >= seq {
            send(cx, peer, Exchange::LetterAck(object, last));
        }
    }
}
