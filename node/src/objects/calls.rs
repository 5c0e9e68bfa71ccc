//! What a game does to objects, and reads of them.

use bytes::Bytes;
use neighbourcast_shared::{
    appearance::Appearance,
    motion::Course,
    object::{MAX_OBJECT_DATA, MAX_OBJECT_KEY, MAX_OWNED, ObjectId, ObjectRefusal, State, Traits},
    playback::Drawn,
    wire::registry::{MAX_RESPAWN_MS, Request},
};

use super::{
    known::{Holding, Known, Role},
    state::Objects,
    tuning::{MAX_REQUESTS, REQUEST_TIMEOUT},
};
use crate::{
    error::InputError,
    event::Event,
    message::MessageId,
    object::{Object, ObjectError, ObjectLeftReason, Spawn, Update},
    overlay::{
        context::Context,
        events::Queued,
        own::{facing_of, pose_of},
        view::Frame,
    },
    position::check_motion,
};

impl Update {
    /// Checks every value, and gives the appearance that results.
    fn check(&self, cx: &Context, mut appearance: Appearance) -> Result<Appearance, InputError> {
        check_motion(self.position.unwrap_or_default(), self.velocity)?;
        InputError::if_longer(
            "an object's data",
            self.data.as_ref().map_or(0, Bytes::len),
            MAX_OBJECT_DATA,
        )?;
        appearance.facing = self.facing.map_or(Ok(appearance.facing), |it| facing_of(cx.up, it))?;
        appearance.pose = self.pose.as_deref().map_or(Ok(appearance.pose), pose_of)?;
        Ok(appearance)
    }
}

impl Spawn {
    fn check(self, cx: &Context) -> Result<(Traits, State), InputError> {
        let Self { first, key, persistent, tied, respawn } = self;
        let appearance = first.check(cx, Appearance::default())?;
        InputError::if_longer(
            "an object's key",
            key.as_ref().map_or(0, String::len),
            MAX_OBJECT_KEY,
        )?;
        let respawn_ms = respawn.map(|it| u64::try_from(it.as_millis()).unwrap_or(u64::MAX));
        InputError::unless(
            respawn_ms <= Some(MAX_RESPAWN_MS),
            "a respawn time",
            "at most ten years",
        )?;
        InputError::unless(
            respawn.is_none() || (persistent && key.is_some()),
            "an object that respawns",
            "persistent, and have a key",
        )?;
        InputError::unless(
            !(tied && persistent),
            "an object",
            "either tied or persistent, not both",
        )?;
        let [position, velocity] =
            [first.position, first.velocity].map(|it| cx.up.inward(it.unwrap_or_default()));
        let state = State {
            course: Course::new(position, velocity),
            appearance,
            data: first.data.unwrap_or_default(),
            locked: first.locked.unwrap_or(false),
            version: 0,
        };
        Ok((Traits { key, persistent, tied, respawn_ms }, state))
    }
}

impl Objects {
    fn check_room(&self, cx: &Context) -> Result<(), ObjectError> {
        let has_room =
            self.petitions.pending.len() < MAX_REQUESTS && cx.events.has_room_for_outcomes();
        if has_room { Ok(()) } else { Err(ObjectError::Full) }
    }

    /// Makes a request whose outcome the game waits for.
    fn ask(&mut self, cx: &Context, request: Request) -> Result<(), ObjectError> {
        self.check_room(cx)?;
        self.petitions.push(request, Some(cx.now + REQUEST_TIMEOUT));
        self.wake(cx.now);
        Ok(())
    }

    fn owned(&mut self, id: ObjectId) -> Result<&mut Known, ObjectError> {
        let known = self.catalogue.known.get_mut(&id);
        known.filter(|known| known.holding().is_some()).ok_or(ObjectError::NotOwner(id))
    }

    pub fn spawn(&mut self, cx: &mut Context, spawn: Spawn) -> Result<ObjectId, ObjectError> {
        let (traits, state) = spawn.check(cx)?;
        let keyed = traits.key.as_deref().map(ObjectId::of_key);
        if keyed.is_none() && self.catalogue.owned().count() >= MAX_OWNED {
            return Err(ObjectRefusal::PeerFull.into());
        }
        let id = keyed.unwrap_or_else(|| cx.holder().object_id(self.petitions.next_number()));
        self.ask(cx, Request::Spawn(id, Box::new((traits.clone(), state.clone()))))?;
        // Nobody else can have made this id, so the game may move it at once.
        if keyed.is_none() {
            let role = Role::Owned(Holding::new(cx, &state));
            let known = Known::new(cx.holder(), 0, traits, state, role);
            self.catalogue.known.entry(id).or_insert(known).review(cx, &cx.mover(), id);
        }
        Ok(id)
    }

    pub fn update(
        &mut self,
        cx: &Context,
        id: ObjectId,
        update: Update,
    ) -> Result<(), ObjectError> {
        let (now, known) = (cx.now, self.owned(id)?);
        let appearance = update.check(cx, known.appearance())?;
        let Update { position, velocity, is_teleport, data, locked, .. } = update;
        let (data, locked) =
            (data.unwrap_or_else(|| known.data.clone()), locked.unwrap_or(known.locked));
        if (&data, locked) != (&known.data, known.locked) {
            (known.data, known.locked, known.version) = (data, locked, known.version + 1);
        }
        let holding = known.holding_mut().ok_or(ObjectError::NotOwner(id))?;
        let (before, own) = (holding.own.teleports, &mut holding.own);
        (own.appearance, own.interest, holding.updated) = (appearance, cx.own.interest, now);
        if position.or(velocity).is_some() {
            let to = position.map_or(own.course(now).position, |it| cx.up.inward(it));
            if is_teleport {
                own.teleport(now, to);
            }
            own.move_to(now, to, velocity.map(|it| cx.up.inward(it)));
            holding.coasts_until = None;
        }
        if own.teleports == before {
            self.wake(now);
        } else {
            known.jumps = known.jumps.wrapping_add(1);
            self.rescan(now);
        }
        Ok(())
    }

    pub fn despawn(&mut self, cx: &mut Context, id: ObjectId) -> Result<(), ObjectError> {
        let epoch = self.owned(id)?.epoch;
        self.check_room(cx)?;
        self.petitions.push(Request::Despawn(id), None);
        self.streams.on_despawn(id);
        self.catalogue.remove(cx, id, ObjectLeftReason::Removed);
        self.catalogue.fence(id, epoch + 1);
        self.wake(cx.now);
        Ok(())
    }

    pub fn claim(&mut self, cx: &Context, id: ObjectId) -> Result<(), ObjectError> {
        self.ask(cx, Request::Claim(id, self.catalogue.known.get(&id).map_or(0, |it| it.epoch)))
    }

    pub fn take(&mut self, cx: &mut Context, id: ObjectId) -> Result<(), ObjectError> {
        self.checkpoint_now(cx, id);
        self.ask(cx, Request::Take(id))
    }

    pub fn release(&mut self, cx: &mut Context, id: ObjectId) -> Result<(), ObjectError> {
        self.owned(id)?;
        self.checkpoint_now(cx, id);
        self.ask(cx, Request::Release(id))
    }

    pub fn send(
        &mut self,
        cx: &Context,
        to: ObjectId,
        id: MessageId,
        data: &[u8],
    ) -> Result<(), ObjectError> {
        if !self.catalogue.known.contains_key(&to) {
            return Err(ObjectError::Unknown(to));
        }
        if !self.letters.has_room(to) || !cx.events.has_room_for_outcomes() {
            return Err(ObjectError::Full);
        }
        self.letters.push(cx.now, to, id, Bytes::copy_from_slice(data));
        self.wake(cx.now);
        Ok(())
    }

    fn shown(&mut self, cx: &mut Context) -> impl Iterator<Item = (ObjectId, &Known)> {
        self.catalogue.review(cx);
        self.catalogue.known.iter().filter(|(_, it)| it.showing.shown).map(|(&id, it)| (id, it))
    }

    pub fn view(&mut self, cx: &mut Context, frame: Frame) -> Vec<Object> {
        self.shown(cx).map(|(id, known)| known.object(id, frame)).collect()
    }

    /// Tells of each object in view its epoch, whether it is ours, and how it is drawn.
    pub fn survey(&mut self, cx: &mut Context, mut each: impl FnMut(ObjectId, u64, bool, Drawn)) {
        let now = cx.now;
        for (id, it) in self.shown(cx) {
            each(id, it.epoch, it.holding().is_some(), it.drawn(now));
        }
    }

    pub fn get(&mut self, cx: &mut Context, id: ObjectId) -> Option<Object> {
        let known = self.catalogue.known.get_mut(&id)?;
        known.review(cx, &cx.mover(), id);
        (known.showing.shown || known.holding().is_some())
            .then(|| known.object(id, Frame::at(cx.now, cx.up)))
    }

    /// Fills in an event that has left the queue. An object that has left meanwhile has nothing to add.
    pub fn event_for(&mut self, cx: &Context, queued: &Queued) -> Option<Event> {
        let (Queued::ObjectChanged(object) | Queued::Owner(object)) = *queued else { return None };
        let known = self.catalogue.known.get_mut(&object).filter(|it| it.showing.announced)?;
        Some(if let Queued::Owner(_) = queued {
            known.showing.owner_queued = false;
            Event::Owner { object, owner: known.owner.peer(), is_mine: known.holding().is_some() }
        } else {
            known.showing.change_queued = false;
            Event::ObjectChanged(known.object(object, Frame::at(cx.now, cx.up)))
        })
    }
}
