//! One owner's packets to one viewer.

use std::cmp::Reverse;

use neighbourcast_shared::{
    bucket::Bucket,
    motion::{Estimate, Mover},
    object::ObjectId,
    table::Table,
    time::Time,
    wire::{
        PeerMessage, Wire, encoded_len, is_later,
        objects::{Exchange, Item, MAX_PACKET_ITEMS, Packet},
    },
};

use super::{
    nearby::Nearby,
    slot::{Slot, Snapshot, Unacked, Urge},
    tuning::*,
};
use crate::overlay::{context::Context, outbox::Channel, peer::PeerRecord};

/// The most that a slot's number takes in a packet.
const SLOT_BYTES: usize = 5;

pub(super) struct Stream {
    pub id: u32,
    /// The viewer's.
    pub session: u32,
    pub viewer: Estimate,
    /// Until when it is kept up even with nothing in range.
    pub lease: Time,
    /// Whether the viewer has acknowledged anything.
    is_established: bool,
    sent: Time,
    slots: Table<ObjectId, Slot>,
    slots_used: u32,
    /// Slots that have ended, and the item that says how.
    endings: Vec<(u32, Item, Unacked)>,
    pace: Bucket,
}

/// Whether a viewer should hear of an object, given whether it does so already.
pub(super) fn is_in_range(viewer: &Mover, it: &Snapshot, is_streamed: bool) -> bool {
    let object = it.known.traits.mover(it.course);
    let sight = viewer.interest.reach(object.interest);
    let travel = STREAM_LEAD * (viewer.course.velocity.length() + it.course.velocity.length());
    let sights = if is_streamed { STREAM_RANGE.1 } else { STREAM_RANGE.0 };
    viewer.sight_distance(&object) <= sights * sight + travel.min(sight)
}

/// Where a viewer is now. One that has fallen silent is not followed for ever.
pub(super) fn locate(viewer: &Estimate, now: Time) -> Mover {
    viewer.at(now.min(viewer.dated.plus_secs(VIEWER_PATIENCE.0)))
}

impl Stream {
    pub fn new(id: u32, session: u32, viewer: Estimate) -> Self {
        Self {
            id,
            session,
            viewer,
            lease: Time::EARLIEST,
            is_established: false,
            sent: Time::EARLIEST,
            slots: Table::default(),
            slots_used: 0,
            endings: Vec::new(),
            pace: PACKET_RATE,
        }
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// Whether there is any reason to keep it.
    pub fn is_wanted(&self, now: Time) -> bool {
        let has_items = !self.slots.is_empty() || !self.endings.is_empty();
        now < self.lease || (has_items && now.secs_since(self.viewer.heard) < VIEWER_PATIENCE.1)
    }

    pub fn on_acks(&mut self, acks: &[u32]) {
        self.is_established |= acks.iter().any(|&seq| is_later(seq, self.id));
        if !acks.is_empty() {
            self.slots.values_mut().for_each(|slot| slot.on_acks(acks));
            self.endings.retain(|(.., unacked)| !unacked.is_among(acks));
        }
    }

    pub fn end_slot(&mut self, id: ObjectId, how: Item) {
        let slot = self.slots.swap_remove(&id);
        self.endings.extend(slot.map(|slot| (slot.number, how, Unacked::default())));
    }

    /// Gives slots to the objects that have come into range, and ends those of the rest.
    pub fn rescan(&mut self, now: Time, owned: &Table<ObjectId, Snapshot>, nearby: &Nearby) {
        let viewer = locate(&self.viewer, now);
        let stays = |id: &ObjectId| owned.get(id).is_some_and(|it| is_in_range(&viewer, it, true));
        let gone: Vec<_> = self.slots.keys().filter(|id| !stays(id)).copied().collect();
        gone.into_iter().for_each(|id| self.end_slot(id, Item::Drop));
        for it in nearby.around(&viewer).filter(|it| it.holding.grant.is_some()) {
            let has_room = self.slots.len() + self.endings.len() < MAX_SLOTS;
            if has_room && is_in_range(&viewer, it, false) && !self.slots.contains_key(&it.id) {
                self.slots.insert(it.id, Slot::new(self.slots_used, it));
                self.slots_used = self.slots_used.wrapping_add(1);
            }
        }
    }

    /// Sends what is due of these objects, the nearest first. Says whether anything had to wait.
    ///
    /// `seq` counts the packets of all streams.
    pub fn send(
        &mut self,
        cx: &mut Context,
        peer: &mut PeerRecord,
        objects: &Table<ObjectId, Snapshot>,
        seq: &mut u32,
    ) -> bool {
        let (now, rtt, viewer) = (cx.now, peer.route.rtt, locate(&self.viewer, cx.now));
        let mut queue: Vec<_> = (self.slots.iter())
            .filter_map(|(id, slot)| {
                let it = objects.get(id)?;
                Some((slot.urge(now, it, &viewer, rtt)?, it))
            })
            .collect();
        let has_waiting = queue.extract_if(.., |(urge, _)| *urge == Urge::Wait).count() > 0;
        let has_statuses = peer.told.is_some_and(|told| told.promised > Some(now));
        let heartbeat = if has_statuses { STREAM_HEARTBEAT.0 } else { STREAM_HEARTBEAT.1 };
        // The first to go is at the end. Distances are not negative, so their bits are in order.
        let distance = |it: &Snapshot| it.course.position.distance(viewer.course.position);
        queue.sort_by_cached_key(|(urge, it)| Reverse((*urge, distance(it).to_bits())));
        while now.secs_since(self.sent) >= heartbeat
            || queue.last().is_some_and(|(urge, _)| *urge < Urge::Accompany)
            || self.endings.iter().any(|(.., unacked)| unacked.is_due(now, rtt))
        {
            if !peer.route.has_room_for_data(cx) || !self.pace.take(now, 1.0) {
                return true;
            }
            *seq = seq.wrapping_add(1);
            let packet = self.fill(cx, rtt, *seq, &mut queue);
            if packet.wants_ack {
                peer.route.expect_answer(now);
            }
            let bytes = PeerMessage::Objects(Exchange::Packet(packet)).encode();
            let channel =
                if bytes.len() > LONGEST_DATAGRAM { Channel::Reliable } else { Channel::Datagram };
            self.pace.charge(now, (bytes.len() / LONGEST_DATAGRAM) as f64);
            peer.route.send_data(cx, channel, bytes);
        }
        has_waiting
    }

    fn fill(
        &mut self,
        cx: &Context,
        rtt: f64,
        seq: u32,
        queue: &mut Vec<(Urge, &Snapshot)>,
    ) -> Packet {
        let (now, mut items, mut bytes) = (cx.now, Vec::new(), 0);
        let endings = self.endings.iter_mut().filter(|(.., unacked)| unacked.is_due(now, rtt));
        for (slot, item, unacked) in endings.take(MAX_PACKET_ITEMS) {
            bytes += SLOT_BYTES + encoded_len(item);
            if bytes > PACKET_BYTES && !items.is_empty() {
                break;
            }
            unacked.note_sent(seq, now);
            items.push((*slot, item.clone()));
        }
        let mut wants_ack =
            !items.is_empty() || now.secs_since(self.viewer.heard) > VIEWER_PATIENCE.0;
        while let Some(&(urge, it)) = queue.last().filter(|_| items.len() < MAX_PACKET_ITEMS) {
            let item = Slot::item(now, it, urge);
            bytes += SLOT_BYTES + encoded_len(&item);
            if bytes > PACKET_BYTES && !items.is_empty() {
                break;
            }
            let slot = &mut self.slots[&it.id];
            wants_ack |= slot.note_sent(now, it, urge, seq, cx.out.is_lossy);
            items.push((slot.number, item));
            queue.pop();
        }
        self.sent = now;
        let (stream, clock, continues) = (self.id, now.wire_clock(), self.is_established);
        Packet { stream, seq, clock, continues, wants_ack, items }
    }
}
