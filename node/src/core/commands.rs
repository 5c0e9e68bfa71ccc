//! What a game has its peer send, and listen to.

use bytes::Bytes;
use neighbourcast_shared::{
    geometry::Disc,
    id::{GroupId, PeerId},
    motion::Space,
    time::Time,
    wire::{Addressed, Audience, MAX_LINE, MAX_NAME, MAX_RELIABLE, MAX_UNRELIABLE},
};

use super::{
    parcel::Parcel,
    peer::{Life, Peer},
    settings::check_radius,
    subscriptions::Area,
};
use crate::{
    error::{InputError, SendError},
    message::{Delivery, MessageId, SendOptions, Target},
    overlay::Overlay,
    position::{Sphere, check_motion},
    tuning::{LEAVE_TIMEOUT, LONGEST_MAX_AGE, MAX_PUBLICATIONS},
};

impl Peer {
    /// Sets this peer's latest-wins state.
    pub fn set_state(&mut self, now: Time, data: &[u8]) -> Result<(), InputError> {
        InputError::if_longer("the state", data.len(), MAX_UNRELIABLE)?;
        self.overlay.cx.now = now;
        self.state.set(&mut self.overlay, data);
        self.schedule();
        Ok(())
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
        let id = self.begin_message(now, data, &how)?;
        let handle = self.overlay.peers.find(to).ok_or(SendError::UnknownPeer(to))?;
        let parcel = self.parcel(data, None, &how);
        if how.delivery == Delivery::Unreliable {
            self.overlay.connect(to);
            self.scheduler.push(&mut self.overlay, handle, parcel.unreliable(true), &how);
        } else if self.reliable_out.has_room(to, data.len()) {
            self.reliable_out.push(&mut self.overlay, to, id, Addressed::Direct, parcel);
        } else {
            return Err(SendError::Full);
        }
        self.schedule();
        Ok(id)
    }

    /// Sends to all who see this peer, or to those of them within `radius`.
    pub fn cast(
        &mut self,
        now: Time,
        data: &[u8],
        how: impl Into<SendOptions>,
        radius: Option<f64>,
    ) -> Result<MessageId, SendError> {
        let how = how.into();
        radius.map_or(Ok(()), |radius| check_radius("the radius", radius))?;
        let id = self.begin_message(now, data, &how)?;
        let (parcel, overlay) = (self.parcel(data, None, &how), &mut self.overlay);
        overlay.review_view();
        let Overlay { cx, peers, subjects, view, .. } = &*overlay;
        let me = cx.mover();
        let mut receivers: Vec<_> =
            (peers.entries().filter(|&(_, it)| view.may_see_us(&peers[it])))
                .map(|(_, handle)| {
                    (me.sight_distance(&subjects[peers[handle].subject].last_known(now)), handle)
                })
                .filter(|&(distance, _)| radius.is_none_or(|radius| distance <= radius))
                .collect();
        receivers.sort_by(|a, b| a.0.total_cmp(&b.0));

        for (_, handle) in receivers {
            if how.delivery == Delivery::Reliable {
                let peer = overlay.peers[handle].id;
                self.reliable_out.push(overlay, peer, id, Addressed::Cast, parcel.clone());
            } else {
                self.scheduler.push(overlay, handle, parcel.unreliable(false), &how);
            }
        }
        self.schedule();
        Ok(id)
    }

    /// Sends reliably to the subscribers of an area or the members of a group, at any distance.
    pub fn publish(
        &mut self,
        now: Time,
        target: Target,
        data: &[u8],
    ) -> Result<MessageId, SendError> {
        let (audience, height) = match target {
            Target::Area(disc) => check_area(disc).map(|()| (Audience::Area(disc), None)),
            Target::Sphere(sphere) => {
                self.area_of(sphere).map(|it| (Audience::Area(it.disc), it.height))
            }
            Target::Group(name) => {
                check_group(&name).map(|()| (Audience::Group(GroupId::named(&name)), None))
            }
        }?;
        if matches!(audience, Audience::Group(group) if group.is_party()) {
            InputError::if_longer("a message to a party", data.len(), MAX_LINE)?;
        }
        let how = SendOptions::reliable();
        let id = self.begin_message(now, data, &how)?;
        if self.publications.len() >= MAX_PUBLICATIONS {
            return Err(SendError::Full);
        }
        self.publications.push(now, id, audience, self.parcel(data, height, &how));
        self.publications.pump(&mut self.overlay, &mut self.reliable_out);
        self.schedule();
        Ok(id)
    }

    fn parcel(&self, data: &[u8], height: Option<f64>, how: &SendOptions) -> Parcel {
        let now = self.overlay.cx.now;
        Parcel {
            data: Bytes::copy_from_slice(data),
            sent_at: self.overlay.cx.clock.micros(now),
            height,
            priority: how.priority,
            prefers_relay: false,
            expires: how.max_age.map(|age| now + age),
        }
    }

    fn area_of(&self, Sphere { centre, radius }: Sphere) -> Result<Area, InputError> {
        let (at, space) = (self.overlay.cx.up.inward(centre), self.overlay.cx.own.interest.space);
        let disc = Disc { centre: at.ground(), radius };
        check_area(disc).and(check_motion(centre, None))?;
        Ok(Area { disc, height: (space != Space::Flat).then_some(at.z) })
    }

    fn begin_message(
        &mut self,
        now: Time,
        data: &[u8],
        how: &SendOptions,
    ) -> Result<MessageId, SendError> {
        let reliable = how.delivery == Delivery::Reliable;
        InputError::unless(
            how.max_age <= Some(LONGEST_MAX_AGE),
            "max_age",
            "from 0 to 3600 seconds",
        )?;
        InputError::if_longer(
            "the message",
            data.len(),
            if reliable { MAX_RELIABLE } else { MAX_UNRELIABLE },
        )?;
        if self.life != Life::Running {
            return Err(SendError::Left);
        }
        if reliable && !self.overlay.cx.events.has_room_for_outcomes() {
            return Err(SendError::Full);
        }
        self.overlay.cx.now = now;
        self.messages += 1;
        Ok(MessageId(self.messages))
    }

    /// Listens for publications to areas that meet this one.
    pub fn subscribe(&mut self, now: Time, area: Disc) -> Result<(), InputError> {
        check_area(area)?;
        self.subscriptions.subscribe(Area { disc: area, height: None })?;
        self.subscriptions_changed(now);
        Ok(())
    }

    /// Undoes a [`Self::subscribe`] with the same area.
    pub fn unsubscribe(&mut self, now: Time, area: Disc) {
        self.subscriptions.unsubscribe(Area { disc: area, height: None });
        self.subscriptions_changed(now);
    }

    /// Listens for publications to areas that meet this sphere.
    pub fn subscribe_sphere(&mut self, now: Time, sphere: Sphere) -> Result<(), InputError> {
        self.subscriptions.subscribe(self.area_of(sphere)?)?;
        self.subscriptions_changed(now);
        Ok(())
    }

    /// Undoes a [`Self::subscribe_sphere`] with the same sphere.
    pub fn unsubscribe_sphere(&mut self, now: Time, sphere: Sphere) {
        if let Ok(area) = self.area_of(sphere) {
            self.subscriptions.unsubscribe(area);
            self.subscriptions_changed(now);
        }
    }

    /// Listens for publications to a group.
    pub fn join_group(&mut self, now: Time, name: &str) -> Result<(), InputError> {
        check_group(name)?;
        self.subscriptions.join(name)?;
        self.subscriptions_changed(now);
        Ok(())
    }

    /// Undoes a [`Self::join_group`].
    pub fn leave_group(&mut self, now: Time, name: &str) {
        self.subscriptions.leave(name);
        self.subscriptions_changed(now);
    }

    fn subscriptions_changed(&mut self, now: Time) {
        self.overlay.cx.now = now;
        self.subscriptions.sync(&mut self.overlay.cx);
    }

    /// Starts a clean leave. It ends when reliable messages are acknowledged, or after a second.
    pub fn leave(&mut self, now: Time) {
        self.overlay.cx.now = now;
        if self.life == Life::Running {
            self.life = Life::Leaving { by: now + LEAVE_TIMEOUT };
            self.objects
                .iter_mut()
                .for_each(|objects| _ = objects.begin_leaving(&mut self.overlay));
            self.finish_leaving();
        }
    }

    /// Ends a leave that has begun, without waiting any longer.
    pub fn cut_leave_short(&mut self, now: Time) {
        if let Life::Leaving { by } = &mut self.life {
            (*by, self.overlay.cx.now) = (now, now);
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
