//! Latest-wins state: ours to those who see us, and theirs to the game.

use bytes::Bytes;
use neighbourcast_shared::wire::{Data, Message};

use crate::overlay::{Overlay, outbox::Channel};

/// The least seconds between two states to one peer. Changes in between merge.
const SPACING: f64 = 0.03;
/// Seconds, beyond the round trip, before an unacknowledged state is repeated.
const RETRY: f64 = 0.15;

#[derive(Debug, Default)]
pub(super) struct OwnState {
    version: u32,
    encoded: Option<Bytes>,
    /// Where the last round stopped for want of budget, so that nobody is always last.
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
        let count = if self.encoded.is_some() { overlay.contacts.len() } else { 0 };
        for index in (0..count).map(|offset| (self.resume_at + offset) % count) {
            if !overlay.out.has_room(overlay.now, 0.0) {
                self.resume_at = index;
                return;
            }
            self.offer(overlay, index);
        }
    }

    pub fn offer(&self, overlay: &mut Overlay, index: usize) {
        let Some(encoded) = &self.encoded else { return };
        let (now, contact) = (overlay.now, &mut overlay.contacts[index]);
        let due = contact.state.sent.is_none_or(|(version, sent)| {
            now.secs_since(sent)
                >= if version == self.version { RETRY + contact.route.rtt } else { SPACING }
        });
        let lacks_it = contact.state.acked != Some(self.version);
        if lacks_it && due && contact.showing.may_see_us && contact.route.is_open() {
            contact.state.sent = Some((self.version, now));
            overlay.send(index, Channel::Datagram, encoded.clone());
        }
    }

    pub fn on_ack(&self, overlay: &mut Overlay, index: usize, version: u32) {
        if version == self.version {
            overlay.contacts[index].state.acked = Some(version);
        }
    }
}

pub(super) fn receive(overlay: &mut Overlay, index: usize, version: u32, data: Bytes) {
    let theirs = &mut overlay.contacts[index].state.theirs;
    if theirs.as_ref().is_none_or(|(held, _)| version.wrapping_sub(*held) as i32 > 0) {
        *theirs = Some((version, data));
        overlay.announce_state(index);
    }
    overlay.send(index, Channel::Datagram, Message::Data(Data::StateAck(version)).encode());
}
