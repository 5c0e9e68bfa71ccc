//! Going from one world to another, the list of worlds, and a referee's removals.
//!
//! The tracker is asked first, so that a refusal leaves the peer where it was. The peer then hands
//! its objects back, says goodbye, and joins the other world as a new session.

use neighbourcast_shared::{
    id::PeerId,
    object::ObjectRefusal,
    pass::digest,
    time::Time,
    wire::{Door, Kick, MAX_NAME, MAX_REASON, Room, ToTracker, registry::NewObject},
};
use rand::Rng;

use super::peer::{Life, Peer};
use crate::{
    error::InputError,
    event::Event,
    object::ObjectError,
    overlay::outbox::Channel,
    position::{Position, check_motion},
    tuning::{DELIVERY_TIMEOUT, LEAVE_TIMEOUT, MAX_LISTINGS},
    world::{Entrance, ListedWorld, Removal},
};

#[derive(Default)]
pub(super) struct Travel {
    journey: Option<(Door, Position, Stage)>,
    /// When each request for the list of worlds fails.
    listings: Vec<Time>,
}

enum Stage {
    /// The tracker's answer is awaited until then.
    Knocking(Time),
    /// What is under way has until then. These objects come along.
    Leaving(Time, Vec<NewObject>),
    Joining,
}

impl Travel {
    /// Whether the last state of its objects has been given, so that they must change no more.
    pub fn is_leaving(&self) -> bool {
        matches!(self.journey, Some((.., Stage::Leaving(..))))
    }
}

impl Peer {
    fn check_running(&mut self, now: Time) -> Result<(), ObjectError> {
        self.overlay.cx.now = now;
        match self.life {
            Life::Running if self.overlay.cx.events.has_room_for_outcomes() => Ok(()),
            Life::Running => Err(ObjectError::Full),
            _ => Err(ObjectError::Left),
        }
    }

    /// Asks to go to another world.
    pub fn enter_world(&mut self, now: Time, entrance: Entrance) -> Result<(), ObjectError> {
        let Entrance { world, at, password, listed } = entrance;
        InputError::if_longer("the world's name", world.len(), MAX_NAME)?;
        check_motion(at, None)?;
        self.check_running(now)?;
        if self.travel.journey.is_some() {
            return Err(ObjectError::Full);
        }
        let password =
            password.filter(|it| !it.is_empty()).map(|it| digest(&format!("{world}\0{it}")));
        let door = Door { name: world, password, is_listed: listed };
        self.overlay.cx.send_to_tracker(Channel::Reliable, &ToTracker::Knock(door.clone()));
        self.travel.journey = Some((door, at, Stage::Knocking(now + DELIVERY_TIMEOUT)));
        Ok(())
    }

    /// Asks for the listed worlds.
    pub fn worlds(&mut self, now: Time) -> Result<(), ObjectError> {
        self.check_running(now)?;
        if self.travel.listings.len() >= MAX_LISTINGS {
            return Err(ObjectError::Full);
        }
        self.travel.listings.push(now + DELIVERY_TIMEOUT);
        self.overlay.cx.send_to_tracker(Channel::Reliable, &ToTracker::ListWorlds);
        Ok(())
    }

    /// As a referee, has the tracker remove a peer of this world.
    pub fn remove_peer(
        &mut self,
        now: Time,
        peer: PeerId,
        how: Removal,
        reason: &str,
    ) -> Result<(), ObjectError> {
        InputError::if_longer("the reason", reason.len(), MAX_REASON)?;
        self.check_running(now)?;
        let cx = &mut self.overlay.cx;
        if !cx.access.is_referee() {
            return Err(ObjectRefusal::Denied.into());
        }
        if cx.tracker.link.is_none() {
            return Err(ObjectRefusal::NoTracker.into());
        }
        let ban = match how {
            Removal::Kick => None,
            Removal::Ban(length) => Some(length.map(|it| it.as_secs_f64().ceil() as u64)),
        };
        cx.send_to_tracker(
            Channel::Reliable,
            &ToTracker::Kick(Kick { peer, reason: reason.into(), ban }),
        );
        Ok(())
    }

    pub(super) fn on_worlds(&mut self, rooms: Vec<Room>) {
        let listed = |Room { name, peers, has_password, .. }| ListedWorld {
            world: name,
            peers,
            has_password,
        };
        let worlds = Vec::from_iter(rooms.into_iter().map(listed));
        for _ in self.travel.listings.drain(..) {
            self.overlay.cx.events.push(Event::Worlds { result: Ok(worlds.clone()) });
        }
    }

    /// Takes the tracker's answer to a knock.
    pub(super) fn on_door(&mut self, refusal: Option<String>) {
        let Some((.., stage @ Stage::Knocking(_))) = &mut self.travel.journey else { return };
        if let Some(reason) = refusal {
            tracing::debug!(?reason, "a world did not let us in");
            return self.end_journey(Err(ObjectRefusal::Denied));
        }
        let tied =
            self.objects.iter_mut().flat_map(|it| it.begin_leaving(&mut self.overlay)).collect();
        *stage = Stage::Leaving(self.overlay.cx.now + LEAVE_TIMEOUT, tied);
    }

    /// A tracker has welcomed us. What an earlier one was asked is asked again.
    pub(super) fn resume_travel(&mut self) {
        let cx = &mut self.overlay.cx;
        if !self.travel.listings.is_empty() {
            cx.send_to_tracker(Channel::Reliable, &ToTracker::ListWorlds);
        }
        match &self.travel.journey {
            Some((door, _, Stage::Knocking(_))) => {
                cx.send_to_tracker(Channel::Reliable, &ToTracker::Knock(door.clone()))
            }
            Some((.., Stage::Joining)) => self.end_journey(Ok(())),
            _ => {}
        }
    }

    fn end_journey(&mut self, result: Result<(), ObjectRefusal>) {
        if let Some((door, ..)) = self.travel.journey.take() {
            self.overlay.cx.events.push(Event::WorldEntered { world: door.name, result });
        }
    }

    /// Goes on with a journey, and fails what has waited until `by`.
    pub(super) fn travel(&mut self, by: Time) {
        for _ in self.travel.listings.extract_if(.., |end| *end <= by) {
            self.overlay.cx.events.push(Event::Worlds { result: Err(ObjectRefusal::NoTracker) });
        }
        match &self.travel.journey {
            Some(_) if self.life == Life::Left => self.end_journey(Err(ObjectRefusal::NoTracker)),
            Some((.., Stage::Knocking(end))) if *end <= by => {
                self.end_journey(Err(ObjectRefusal::NoTracker))
            }
            Some((.., Stage::Leaving(end, _)))
                if self.life == Life::Running && (*end <= by || !self.is_busy()) =>
            {
                self.cross_over()
            }
            _ => {}
        }
    }

    fn cross_over(&mut self) {
        let Some((door, at, stage)) = &mut self.travel.journey else { return };
        let Stage::Leaving(_, mut tied) = std::mem::replace(stage, Stage::Joining) else { return };
        let (door, at) = (door.clone(), *at);
        self.abandon_all();
        self.overlay.leave_world();
        self.subscriptions.leave_world();
        let cx = &mut self.overlay.cx;
        let to = cx.up.inward(at);
        let shift = to - cx.own.course(cx.now).position;
        tied.iter_mut()
            .for_each(|it| it.state.course.position = (it.state.course.position + shift).clamped());
        cx.own.teleport(cx.now, to);
        cx.access.came_from = Some((cx.me.session, cx.me.world));
        cx.me.session = cx.jitter.random();
        cx.me.world = door.world();
        cx.access.door = door;
        self.objects = self.objects.take().map(|objects| objects.into_next_world(cx, tied));
        self.tracker.join_again(cx);
    }
}
