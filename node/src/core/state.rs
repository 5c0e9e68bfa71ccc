//! Latest-wins state: ours to those who see us, and theirs to the game.

use bytes::Bytes;
use neighbourcast_shared::wire::{Data, Message};

use crate::{
    overlay::{Overlay, outbox::Channel, peer::PeerRecord, peers::PeerHandle},
    tuning::{STATE_RETRY, STATE_SPACING},
};

#[derive(Debug, Default)]
pub(super) struct OwnState {
    version: u32,
    encoded: Option<Bytes>,
    /// How far into the peers the last round ran out of budget, so that nobody is always last.
    resume_at: usize,
}

impl OwnState {
    pub fn set(&mut self, overlay: &mut Overlay, data: &[u8]) {
        self.version = self.version.wrapping_add(1);
        let state = Data::State { version: self.version, data: Bytes::copy_from_slice(data) };
        self.encoded = Some(Message::Data(state).encode());
        self.spread(overlay);
    }

    /// Sends the state to each peer that sees us and lacks it.
    pub fn spread(&mut self, overlay: &mut Overlay) {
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
        let Some(encoded) = &self.encoded else { return };
        let (now, peer) = (overlay.cx.now, &mut overlay.peers[to]);
        let due = peer.our_state.sent.is_none_or(|(version, sent)| {
            now.secs_since(sent)
                >= if version == self.version {
                    STATE_RETRY.at(peer.route.rtt)
                } else {
                    STATE_SPACING
                }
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
