//! Latest-wins state: ours to those who see us, and theirs to the game.

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    table::Table,
    time::Time,
    wire::{Data, PeerMessage, Wire},
};

use crate::{
    overlay::{Overlay, outbox::Channel, peer::PeerRecord, peers::PeerHandle},
    tuning::{STATE_CHANGES, STATE_RETRY, STATE_SPACING, STATE_STREAM},
};

#[derive(Debug)]
pub(super) struct OwnState {
    version: u32,
    /// The state, and its message.
    encoded: Option<(Bytes, Bytes)>,
    changes: Bucket,
    /// When a change that came too soon after others is to be sent.
    pub due: Option<Time>,
    /// Those who lack it and wait for the scheduler, and since when.
    pub waiting: Table<PeerId, Time>,
}

impl OwnState {
    pub fn new() -> Self {
        Self {
            version: 0,
            encoded: None,
            changes: STATE_CHANGES,
            due: None,
            waiting: Table::default(),
        }
    }

    pub fn set(&mut self, overlay: &mut Overlay, data: &[u8]) {
        if self.encoded.as_ref().is_some_and(|(held, _)| held == data) {
            return;
        }
        let (version, data) = (self.version.wrapping_add(1), Bytes::copy_from_slice(data));
        let message = PeerMessage::Data(Data::State { version, data: data.clone() }).encode();
        (self.version, self.encoded) = (version, Some((data, message)));
        if self.changes.take(overlay.cx.now, 1.0) {
            self.spread(overlay);
        } else {
            self.due.get_or_insert(overlay.cx.now + STATE_SPACING);
        }
    }

    /// Sends the state to each peer that sees us and lacks it.
    pub fn spread(&mut self, overlay: &mut Overlay) {
        if self.due.take().is_some() {
            self.changes.take(overlay.cx.now, 1.0);
        }
        if self.encoded.is_none() {
            return;
        }
        for handle in overlay.peers.those(|peer| peer.our_state.acked != Some(self.version)) {
            self.offer(overlay, handle);
        }
    }

    /// Sends the state to one peer if it is due, or has the scheduler do so.
    pub fn offer(&mut self, overlay: &mut Overlay, to: PeerHandle) {
        let peer = &overlay.peers[to];
        if !peer.route.is_paced(&overlay.cx) {
            self.take_turn(overlay, to);
        } else if self.due_to(overlay, peer).is_some() {
            self.waiting.entry(peer.id).or_insert(overlay.cx.now);
        }
    }

    pub fn take_turn(&mut self, overlay: &mut Overlay, to: PeerHandle) {
        self.waiting.swap_remove(&overlay.peers[to].id);
        if let Some(encoded) = self.due_to(overlay, &overlay.peers[to]) {
            let peer = &mut overlay.peers[to];
            peer.our_state.sent = Some((self.version, overlay.cx.now));
            peer.route.send_data(&mut overlay.cx, Channel::Datagram, encoded.clone());
        }
    }

    /// The state's message, if this peer should be sent it now.
    fn due_to(&self, overlay: &Overlay, peer: &PeerRecord) -> Option<&Bytes> {
        let (_, encoded) = self.encoded.as_ref()?;
        let due = peer.our_state.sent.is_none_or(|(version, sent)| {
            version != self.version
                || overlay.cx.now.secs_since(sent) >= STATE_RETRY.at(peer.route.rtt)
        });
        let lacks_it = peer.our_state.acked != Some(self.version);
        (lacks_it && due && overlay.view.may_see_us(peer) && peer.route.is_open())
            .then_some(encoded)
    }

    pub fn on_ack(&self, peer: &mut PeerRecord, version: u32) {
        if version == self.version {
            peer.our_state.acked = Some(version);
        }
    }
}

pub(super) fn receive(overlay: &mut Overlay, from: PeerHandle, version: u32, data: Bytes) {
    let Overlay { cx, peers, subjects, view, .. } = overlay;
    let peer = &mut peers[from];
    if subjects[peer.subject].set_state(version, data) {
        view.announce_state(&mut cx.events, peer, &subjects[peer.subject]);
        // The next would soon make an acknowledgement useless. The last is repeated, and gets one.
        let last = peer.state_changed.replace(cx.now);
        if last.is_some_and(|last| cx.now.secs_since(last) < STATE_STREAM) {
            return;
        }
    }
    peer.route.send(cx, Channel::Datagram, PeerMessage::Data(Data::StateAck(version)).encode());
}
