//! Latest-wins state: ours to those who see us, and theirs to the game.

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    time::Time,
    wire::{Data, Message},
};

use crate::{
    overlay::{Overlay, outbox::Channel, peer::PeerRecord, peers::PeerHandle},
    tuning::{STATE_CHANGES, STATE_RETRY, STATE_SPACING},
};

#[derive(Debug)]
pub(super) struct OwnState {
    version: u32,
    /// The state, and its message.
    encoded: Option<(Bytes, Bytes)>,
    changes: Bucket,
    /// When a change that came too soon after others is to be sent.
    pub due: Option<Time>,
    /// How far into the peers the last round ran out of budget, so that nobody is always last.
    resume_at: usize,
}

impl OwnState {
    pub fn new() -> Self {
        Self { version: 0, encoded: None, changes: STATE_CHANGES, due: None, resume_at: 0 }
    }

    pub fn set(&mut self, overlay: &mut Overlay, data: &[u8]) {
        if self.encoded.as_ref().is_some_and(|(held, _)| held == data) {
            return;
        }
        let (version, data) = (self.version.wrapping_add(1), Bytes::copy_from_slice(data));
        let message = Message::Data(Data::State { version, data: data.clone() }).encode();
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
        let all = overlay.peers.those(|_| true);
        for (place, &handle) in all.iter().enumerate().cycle().skip(self.resume_at).take(all.len())
        {
            if !overlay.cx.has_budget(0.0) {
                self.resume_at = place;
                return;
            }
            self.offer(overlay, handle);
        }
    }

    pub fn offer(&self, overlay: &mut Overlay, to: PeerHandle) {
        let Some((_, encoded)) = &self.encoded else { return };
        let (now, peer) = (overlay.cx.now, &mut overlay.peers[to]);
        let due = peer.our_state.sent.is_none_or(|(version, sent)| {
            version != self.version || now.secs_since(sent) >= STATE_RETRY.at(peer.route.rtt)
        });
        let lacks_it = peer.our_state.acked != Some(self.version);
        if lacks_it && due && overlay.view.may_see_us(peer) && peer.route.is_open() {
            peer.our_state.sent = Some((self.version, now));
            peer.route.send(&mut overlay.cx, Channel::Datagram, encoded.clone());
        }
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
    }
    peer.route.send(cx, Channel::Datagram, Message::Data(Data::StateAck(version)).encode());
}
