//! Reliable messages on their way in: each is delivered once and in order, and acknowledged.

use neighbourcast_shared::{
    id::PeerId,
    table::{Set, Table},
    time::Time,
    transport::IDLE_TIMEOUT,
    wire::{Data, PeerMessage, Wire},
};

use crate::{
    overlay::{Overlay, outbox::Channel},
    tuning::{ACK_DELAY, MAX_SENDERS, SESSIONS_A_SENDER},
};

/// A peer and its session.
type Sender = (PeerId, u32);

#[derive(Debug, Default)]
pub(super) struct ReliableIn {
    /// The last message delivered, and the sweeps since the sender was heard. This outlives any link.
    delivered: Table<Sender, (u64, u64)>,
    owed: Set<Sender>,
    pub due: Option<Time>,
}

impl ReliableIn {
    pub fn len(&self) -> usize {
        self.delivered.len()
    }

    /// Whether a message is the next in order. If so it counts as delivered, provided there is `room`.
    pub fn accept(&mut self, now: Time, from: Sender, seq: u64, after: u64, room: bool) -> bool {
        if !self.delivered.contains_key(&from) {
            // A peer can claim any number of sessions, and must not fill the table with them.
            let own = self.delivered.iter().filter(|(sender, _)| sender.0 == from.0);
            let own = Vec::from_iter(own.map(|(&sender, &(_, sweeps))| (sweeps, sender)));
            if let Some((_, stalest)) = own.iter().max().filter(|_| own.len() >= SESSIONS_A_SENDER)
            {
                self.delivered.swap_remove(stalest);
            }
            if self.delivered.len() >= MAX_SENDERS {
                return false;
            }
        }
        let (last, sweeps) = self.delivered.entry(from).or_default();
        let accepted = room && seq > *last && after <= *last;
        (*last, *sweeps) = (if accepted { seq } else { *last }, 0);
        // Even a refusal is answered, so that the sender knows to wait rather than give up.
        self.owed.insert(from);
        self.due.get_or_insert(now + ACK_DELAY);
        accepted
    }

    pub fn acknowledge(&mut self, overlay: &mut Overlay) {
        self.due = None;
        for sender @ (peer, session) in self.owed.drain(..) {
            let peer = overlay.peers.get_mut(peer).filter(|it| it.session == session);
            if let Some((peer, &(seq, _))) = peer.zip(self.delivered.get(&sender)) {
                let ack = PeerMessage::Data(Data::ReliableAck(seq));
                peer.route.send(&mut overlay.cx, Channel::Reliable, ack.encode());
            }
        }
    }

    /// Forgets senders of whom no repeat can still be under way.
    ///
    /// It is called each second, and counts the calls, so that a jump of the clock forgets nobody.
    pub fn sweep(&mut self) {
        self.delivered.retain(|_, (_, sweeps)| {
            *sweeps += 1;
            *sweeps < 2 * IDLE_TIMEOUT.as_secs()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_gaps_and_a_full_queue_deliver_nothing_out_of_turn() {
        let (mut incoming, from) = (ReliableIn::default(), (PeerId::of_key(b""), 1));
        let mut accept = |seq, after, room| incoming.accept(Time::START, from, seq, after, room);
        assert!(accept(3, 0, true));
        assert!(!accept(3, 0, true));
        assert!(!accept(5, 3, false));
        assert!(!accept(8, 5, true));
        assert!(accept(5, 0, true));
        assert!(accept(8, 5, true));
    }

    #[test]
    fn one_peer_with_many_sessions_leaves_room_for_others() {
        let mut incoming = ReliableIn::default();
        for session in 0..=MAX_SENDERS as u32 {
            incoming.accept(Time::START, (PeerId::of_key(b"a"), session), 1, 0, true);
        }
        assert_eq!(incoming.len(), SESSIONS_A_SENDER);
        assert!(incoming.accept(Time::START, (PeerId::of_key(b"b"), 1), 1, 0, true));
    }
}
