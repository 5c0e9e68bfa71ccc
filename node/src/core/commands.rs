//! What a game has its peer send, listen to, and shut out.

use neighbourcast_shared::{geometry::Disc, id::PeerId, time::Time};

use super::peer::{Life, Peer};
use crate::{
    error::{InputError, SendError},
    message::{MessageId, SendOptions, Target},
    messaging::{Area, Messaging},
    overlay::Overlay,
    position::Sphere,
    reliable::Outgoing,
};

impl Peer {
    fn send_by(
        &mut self,
        now: Time,
        send: impl FnOnce(&mut Messaging, &mut Overlay, &mut Outgoing) -> Result<MessageId, SendError>,
    ) -> Result<MessageId, SendError> {
        if self.life != Life::Running {
            return Err(SendError::Left);
        }
        self.overlay.at(now);
        send(&mut self.messaging, &mut self.overlay, &mut self.outgoing).inspect(|_| self.flush())
    }

    /// Sets this peer's latest-wins state.
    pub fn set_state(&mut self, now: Time, data: &[u8]) -> Result<(), InputError> {
        self.overlay.at(now);
        self.messaging.set_state(&mut self.overlay, &mut self.outgoing, data).map(|()| self.flush())
    }

    /// Sends a reliable message to a peer that is in view, or has been in touch lately.
    pub fn send(&mut self, now: Time, to: PeerId, data: &[u8]) -> Result<MessageId, SendError> {
        self.send_with(now, to, data, SendOptions::reliable())
    }

    /// The same, with a choice of delivery, priority and age.
    pub fn send_with(
        &mut self,
        now: Time,
        to: PeerId,
        data: &[u8],
        how: SendOptions,
    ) -> Result<MessageId, SendError> {
        self.send_by(now, |it, overlay, reliable| it.send(overlay, reliable, to, data, &how))
    }

    /// Sends to all who see this peer, or to those of them within `radius`.
    pub fn cast(
        &mut self,
        now: Time,
        data: &[u8],
        how: impl Into<SendOptions>,
        radius: Option<f64>,
    ) -> Result<MessageId, SendError> {
        self.send_by(now, |it, overlay, reliable| {
            it.cast(overlay, reliable, data, &how.into(), radius)
        })
    }

    /// Sends reliably to the subscribers of an area or the members of a group, at any distance.
    pub fn publish(
        &mut self,
        now: Time,
        target: Target,
        data: &[u8],
    ) -> Result<MessageId, SendError> {
        self.send_by(now, |it, overlay, reliable| it.publish(overlay, reliable, target, data))
    }

    /// Listens for publications to areas that meet this one.
    pub fn subscribe(&mut self, now: Time, area: Disc) -> Result<(), InputError> {
        self.messaging.listen(self.overlay.at(now), |it| it.subscribe(Area::of_disc(area)?))
    }

    /// Undoes a [`Self::subscribe`] with the same area.
    pub fn unsubscribe(&mut self, now: Time, area: Disc) {
        if let Ok(area) = Area::of_disc(area) {
            self.messaging.listen(self.overlay.at(now), |it| it.unsubscribe(area));
        }
    }

    /// Listens for publications to areas that meet this sphere.
    pub fn subscribe_sphere(&mut self, now: Time, sphere: Sphere) -> Result<(), InputError> {
        let area = Area::of_sphere(self.overlay.cx(), sphere)?;
        self.messaging.listen(self.overlay.at(now), |it| it.subscribe(area))
    }

    /// Undoes a [`Self::subscribe_sphere`] with the same sphere.
    pub fn unsubscribe_sphere(&mut self, now: Time, sphere: Sphere) {
        if let Ok(area) = Area::of_sphere(self.overlay.cx(), sphere) {
            self.messaging.listen(self.overlay.at(now), |it| it.unsubscribe(area));
        }
    }

    /// Listens for publications to a group.
    pub fn join_group(&mut self, now: Time, name: &str) -> Result<(), InputError> {
        self.messaging.listen(self.overlay.at(now), |it| it.join(now, name))
    }

    /// Undoes a [`Self::join_group`].
    pub fn leave_group(&mut self, now: Time, name: &str) {
        self.messaging.listen(self.overlay.at(now), |it| it.leave(name));
    }

    /// Lets nothing more pass between this peer and another.
    pub fn block(&mut self, now: Time, peer: PeerId) -> Result<(), InputError> {
        self.overlay.at(now);
        if self.overlay.block(peer)? {
            self.objects.iter_mut().for_each(|objects| objects.on_blocks_changed(now));
        }
        Ok(())
    }

    /// Undoes a [`Self::block`].
    pub fn unblock(&mut self, peer: PeerId) {
        let now = self.overlay.now();
        if self.overlay.unblock(peer) {
            self.objects.iter_mut().for_each(|objects| objects.on_blocks_changed(now));
        }
    }

    /// Keeps a peer direct in a crowd, however far it is.
    pub fn focus(&mut self, peer: PeerId) -> Result<(), InputError> {
        self.crowd.focus(peer)
    }

    /// Undoes a [`Self::focus`].
    pub fn unfocus(&mut self, peer: PeerId) {
        self.crowd.unfocus(peer);
    }

    /// Whether this session of another peer has been blocked or removed.
    pub fn shuts_out(&self, peer: PeerId, session: u32) -> bool {
        self.overlay.cx().access.shuts_out(peer, session)
    }
}
