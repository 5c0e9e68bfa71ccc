//! What a game asks of its peer.

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::{
    geometry::{Disc, Point},
    id::{GroupId, PeerId},
    time::Time,
    wire::{Addressed, Audience, Data, MAX_NAME, MAX_RELIABLE, MAX_UNRELIABLE, Message},
};

use super::{
    Life, Peer,
    publishing::MAX_PUBLICATIONS,
    settings::{check_motion, check_radius},
};
use crate::{
    error::{InputError, SendError},
    event::Event,
    message::{Delivery, MessageId, Target},
    neighbour::Neighbour,
    overlay::outbox::Channel,
    position::{Position, Velocity},
};

/// How long a leave waits for reliable messages to be acknowledged.
const LINGER: Duration = Duration::from_secs(1);

impl Peer {
    /// Moves this peer. Without a velocity one is estimated; a given one holds until the next move.
    pub fn move_to(
        &mut self,
        now: Time,
        to: Position,
        velocity: Option<Velocity>,
    ) -> Result<(), InputError> {
        check_motion(to, velocity)?;
        self.overlay.own.move_to(now, to, velocity);
        self.moved(now);
        Ok(())
    }

    /// Puts this peer at rest somewhere else, in a way that is never shown as a slide.
    pub fn teleport(&mut self, now: Time, to: Position) -> Result<(), InputError> {
        check_motion(to, None)?;
        self.overlay.own.teleport(now, to);
        self.moved(now);
        Ok(())
    }

    /// Sets how far this peer sees.
    pub fn set_sight(&mut self, now: Time, sight: f64) -> Result<(), InputError> {
        check_radius("sight", sight)?;
        self.overlay.own.interest.sight = sight as f32;
        self.moved(now);
        Ok(())
    }

    /// Sets how far out this peer can be seen.
    pub fn set_presence(&mut self, now: Time, presence: f64) -> Result<(), InputError> {
        check_radius("presence", presence)?;
        self.overlay.own.interest.presence = presence as f32;
        self.moved(now);
        Ok(())
    }

    fn moved(&mut self, now: Time) {
        self.overlay.now = now;
        if self.life != Life::Left {
            self.consult(|strategy, overlay| strategy.on_move(overlay));
            self.reporter.on_move(&mut self.overlay);
        }
    }

    /// Where this peer is, as others are told.
    pub fn position(&self, now: Time) -> Position {
        Position::of(&self.overlay.own.course(now))
    }

    /// The peers in view.
    pub fn view(&mut self, now: Time) -> impl Iterator<Item = Neighbour> + '_ {
        self.overlay.now = now;
        self.overlay.review_view();
        let shown = self.overlay.contacts.values().filter(|contact| contact.showing.shown);
        shown.map(move |contact| contact.neighbour(now))
    }

    /// Replaces an earlier view with the present one, which is cheaper than making it anew.
    pub fn refresh_view(&mut self, now: Time, view: &mut Vec<Neighbour>) {
        self.overlay.now = now;
        self.overlay.review_view();
        let mut shown = self.overlay.contacts.values().filter(|contact| contact.showing.shown);
        let earlier = std::mem::take(view).into_iter();
        *view = earlier.map_while(|old| Some(shown.next()?.refreshed(now, old))).collect();
        view.extend(shown.map(|contact| contact.neighbour(now)));
    }

    /// Tells of each contact whether it is listed, and where it is shown. This reads what
    /// [`Self::view`] and [`Self::list`] do, in one pass and without names or states.
    #[inline]
    pub fn survey(&mut self, now: Time, mut each: impl FnMut(PeerId, bool, Option<Point>)) {
        self.overlay.now = now;
        self.overlay.review_view();
        for contact in self.overlay.contacts.values() {
            let shown_at = contact.showing.shown.then(|| contact.fix.mover(now).course.ground());
            each(contact.id, contact.listed.is_some(), shown_at);
        }
    }

    /// The peers on the list.
    pub fn list(&self) -> impl Iterator<Item = PeerId> + '_ {
        self.overlay.list()
    }

    /// The next event.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.overlay.next_event()
    }

    /// Takes every event, as a game that has no use for them would, without filling them in.
    #[inline]
    pub fn discard_events(&mut self) {
        while self.overlay.take_queued().is_some() {}
    }

    /// Whether [`Self::poll_event`] may have something.
    pub fn has_events(&self) -> bool {
        self.overlay.events.len() > 0
    }

    /// Sets this peer's latest-wins state.
    pub fn set_state(&mut self, now: Time, data: &[u8]) -> Result<(), InputError> {
        InputError::if_longer("the state", data.len(), MAX_UNRELIABLE)?;
        self.overlay.now = now;
        self.state.set(&mut self.overlay, data);
        Ok(())
    }

    /// Sends a reliable message to a peer that is in view, or has been in touch lately.
    pub fn send(&mut self, now: Time, to: PeerId, data: &[u8]) -> Result<MessageId, SendError> {
        let id = self.begin_message(now, data, Delivery::Reliable)?;
        let index = self.overlay.contacts.get_index_of(&to).ok_or(SendError::UnknownPeer(to))?;
        if !self.parcels.has_room(to, data.len()) {
            return Err(SendError::Full);
        }
        self.parcels.push(
            &mut self.overlay,
            index,
            id,
            Addressed::Direct,
            Bytes::copy_from_slice(data),
        );
        Ok(id)
    }

    /// Sends to all who see this peer, or to those of them within `radius`.
    pub fn cast(
        &mut self,
        now: Time,
        data: &[u8],
        delivery: Delivery,
        radius: Option<f64>,
    ) -> Result<MessageId, SendError> {
        radius.map_or(Ok(()), |radius| check_radius("the radius", radius))?;
        let id = self.begin_message(now, data, delivery)?;
        let overlay = &mut self.overlay;
        overlay.review_view();
        let here = overlay.own.course(now).ground();
        let seers = overlay.contacts.values().enumerate().filter(|(_, it)| it.showing.may_see_us);
        let mut receivers: Vec<_> = seers
            .map(|(index, contact)| (here.distance(contact.fix.mover(now).course.ground()), index))
            .filter(|&(distance, _)| radius.is_none_or(|radius| distance <= radius))
            .collect();
        // If the budget runs out, it is the furthest who go without.
        receivers.sort_by(|a, b| a.0.total_cmp(&b.0));

        let data = Bytes::copy_from_slice(data);
        let datagram = (delivery == Delivery::Unreliable)
            .then(|| Message::Data(Data::Cast(data.clone())).encode());
        for (_, index) in receivers {
            match &datagram {
                None => self.parcels.push(overlay, index, id, Addressed::Cast, data.clone()),
                Some(bytes) if overlay.out.has_room(now, 0.0) => {
                    overlay.send(index, Channel::Datagram, bytes.clone())
                }
                Some(_) => break,
            }
        }
        Ok(id)
    }

    /// Sends reliably to the subscribers of an area or the members of a group, at any distance.
    pub fn publish(
        &mut self,
        now: Time,
        target: Target,
        data: &[u8],
    ) -> Result<MessageId, SendError> {
        let audience = match target {
            Target::Area(area) => check_area(area).map(|()| Audience::Area(area)),
            Target::Group(name) => {
                check_group(&name).map(|()| Audience::Group(GroupId::named(&name)))
            }
        }?;
        let id = self.begin_message(now, data, Delivery::Reliable)?;
        if self.publications.len() >= MAX_PUBLICATIONS {
            return Err(SendError::Full);
        }
        self.publications.push(now, id, audience, Bytes::copy_from_slice(data));
        self.publications.pump(&mut self.overlay, &mut self.parcels);
        Ok(id)
    }

    fn begin_message(
        &mut self,
        now: Time,
        data: &[u8],
        delivery: Delivery,
    ) -> Result<MessageId, SendError> {
        let reliable = delivery == Delivery::Reliable;
        InputError::if_longer(
            "the message",
            data.len(),
            if reliable { MAX_RELIABLE } else { MAX_UNRELIABLE },
        )?;
        if self.life != Life::Running {
            return Err(SendError::Left);
        }
        if reliable && !self.overlay.events.has_room_for_failures() {
            return Err(SendError::Full);
        }
        self.overlay.now = now;
        self.messages += 1;
        Ok(MessageId(self.messages))
    }

    /// Listens for publications to areas that meet this one.
    pub fn subscribe(&mut self, now: Time, area: Disc) -> Result<(), InputError> {
        check_area(area)?;
        self.listening.subscribe(area)?;
        self.subscriptions_changed(now);
        Ok(())
    }

    /// Undoes a [`Self::subscribe`] with the same area.
    pub fn unsubscribe(&mut self, now: Time, area: Disc) {
        self.listening.unsubscribe(area);
        self.subscriptions_changed(now);
    }

    /// Listens for publications to a group.
    pub fn join_group(&mut self, now: Time, name: &str) -> Result<(), InputError> {
        check_group(name)?;
        self.listening.join(name)?;
        self.subscriptions_changed(now);
        Ok(())
    }

    /// Undoes a [`Self::join_group`].
    pub fn leave_group(&mut self, now: Time, name: &str) {
        self.listening.leave(name);
        self.subscriptions_changed(now);
    }

    fn subscriptions_changed(&mut self, now: Time) {
        self.overlay.now = now;
        self.listening.sync(&mut self.overlay);
    }

    /// Starts a clean leave. It ends when reliable messages are acknowledged, or after a second.
    pub fn leave(&mut self, now: Time) {
        self.overlay.now = now;
        if self.life == Life::Running {
            self.life = Life::Leaving { by: now + LINGER };
            self.finish_leaving();
        }
    }

    /// Whether a leave has ended. The closes may still wait among the outputs.
    pub fn has_left(&self) -> bool {
        self.life == Life::Left
    }
}

fn check_area(area: Disc) -> Result<(), InputError> {
    InputError::unless(area.is_valid(), "an area", "finite, with a radius from 0 to 1e15")
}

fn check_group(name: &str) -> Result<(), InputError> {
    InputError::if_longer("the group's name", name.len(), MAX_NAME)
}
