//! The gateway, which knows no positions: it hands each seeker's query to a peer that is already in.

use std::time::Duration;

use neighbourcast_shared::{id::PeerId, table::Table, time::Time};

use crate::baseline::{host::Service, links::Links, packet::Packet};

/// A peer that is alone seeks more often than this, so one that has not is in the overlay.
const SETTLED_AFTER: Duration = Duration::from_millis(2500);

#[derive(Default)]
pub struct Gateway {
    /// When each was last alone, oldest member first.
    members: Table<PeerId, Time>,
    turn: usize,
}

impl Gateway {
    /// Takes settled members in turn, which finds any split in the overlay. While there are none,
    /// everybody starts from the oldest, so that none forms.
    fn entry(&mut self, now: Time, seeker: PeerId) -> Option<PeerId> {
        let count = self.members.len();
        self.turn += 1;
        let in_turn = (0..count).filter_map(|n| self.members.get_index((self.turn + n) % count));
        let settled = in_turn.filter(|&(_, &alone)| now - alone > SETTLED_AFTER).map(|(id, _)| id);
        settled.chain(self.members.keys()).copied().find(|&id| id != seeker)
    }
}

impl Service for Gateway {
    fn joined(&mut self, _links: &mut Links, now: Time, id: PeerId) {
        self.members.insert(id, now);
    }

    fn gone(&mut self, _links: &mut Links, _now: Time, id: PeerId) {
        self.members.shift_remove(&id);
    }

    fn receive(&mut self, links: &mut Links, now: Time, from: PeerId, mut packet: Packet) {
        let (Packet::Seek { seeker, alone, .. }, Some(link)) = (&mut packet, links.get(from))
        else {
            return;
        };
        seeker.addr = link.addr;
        seeker.course = seeker.course.after(link.rtt / 2.0);
        if *alone {
            self.members.insert(from, now);
        }
        if let Some(entry) = self.entry(now, from) {
            links.send(now, entry, &packet);
        }
    }
}
