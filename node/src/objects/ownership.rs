//! Objects that come into this peer's hands and go out of them, on the registry's word.

use bytes::Bytes;
use neighbourcast_shared::{
    object::{Holder, ObjectId, ObjectRefusal, RegistryKey, State},
    time::Time,
    wire::registry::{Fate, FromRegistry, Granted, Request},
};

use super::{
    checkpoints::Checkpointed,
    known::{Holding, Known, Role},
    petitions::Pending,
    replica::extrapolate,
    state::Objects,
    tuning::COASTING,
};
use crate::{
    object::ObjectLeftReason,
    overlay::{Overlay, context::Context},
};

impl Objects {
    pub fn on_registry_message(&mut self, overlay: &mut Overlay, message: FromRegistry) {
        let cx = &mut overlay.cx;
        self.rescan(cx.now);
        match message {
            FromRegistry::Invite => self.petitions.on_invite(),
            FromRegistry::Attached(attachment, key) => self.on_attached(cx, attachment, key),
            // What follows from these may have been lost. The registry repeats them once we are attached.
            FromRegistry::Answer(..) | FromRegistry::Undone(_) | FromRegistry::Granted(_)
                if !self.petitions.is_attached(cx) => {}
            FromRegistry::Answer(number, outcome) => self.on_reply(cx, number, Some(outcome)),
            FromRegistry::Undone(number) => self.on_reply(cx, number, None),
            FromRegistry::Granted(granted) => self.on_granted(cx, granted),
            FromRegistry::Ended(id, epoch, fate) => self.on_ended(cx, id, epoch, fate),
            FromRegistry::Viewers(viewers) => {
                viewers.iter().for_each(|it| self.streams.lease(overlay, it))
            }
        }
    }

    fn on_attached(&mut self, cx: &Context, attachment: u32, key: RegistryKey) {
        if self.petitions.key.replace(key).is_some_and(|old| old != key) {
            tracing::debug!("the registry has lost its objects; spawning ours again");
            self.catalogue.forget_epochs();
            self.sources.forget_epochs();
            for (&id, known) in &mut self.catalogue.known {
                if known.holding_mut().and_then(|it| it.grant.take()).is_some() {
                    let object = Box::new((known.traits.clone(), known.state(cx.now)));
                    self.petitions.push(Request::Spawn(id, object), None);
                }
            }
        }
        if self.petitions.on_attached(attachment) {
            let holdings = self.catalogue.known.values_mut().filter_map(Known::holding_mut);
            holdings.for_each(|holding| holding.checkpointed.version = None);
        }
    }

    /// Takes the outcome of a request, or with none the word that it was undone.
    fn on_reply(
        &mut self,
        cx: &mut Context,
        number: u32,
        outcome: Option<Result<Bytes, ObjectRefusal>>,
    ) {
        let fits = |it: &Pending| matches!(it.request, Request::Undo(_)) == outcome.is_none();
        if !self.petitions.pending.get(&number).is_some_and(fits) {
            return;
        }
        let mut pending = self.petitions.pending.remove(&number).expect("found just now");
        pending.withheld.take().into_iter().for_each(|granted| self.on_granted(cx, granted));
        outcome.into_iter().for_each(|outcome| self.settle(cx, &pending, outcome));
    }

    /// Ends a request, and tells the game.
    fn settle(
        &mut self,
        cx: &mut Context,
        pending: &Pending,
        outcome: Result<Bytes, ObjectRefusal>,
    ) {
        match pending.request {
            Request::Spawn(id, _) if let Some(known) = self.catalogue.known.get_mut(&id) => {
                // A grant comes before the answer, so without one the object is not ours.
                match known.holding().is_some_and(|it| it.grant.is_none()) {
                    true if outcome.is_ok() => known.linger(cx.now, ObjectLeftReason::OutOfSight),
                    true => self.catalogue.remove(cx, id, ObjectLeftReason::Removed),
                    false => {}
                }
            }
            Request::Leave => self.petitions.is_wanted = false,
            _ => {}
        }
        pending.event(outcome).into_iter().for_each(|event| cx.events.push(event));
    }

    /// Fails the requests whose deadline is before `by`.
    pub(super) fn fail_overdue(&mut self, cx: &mut Context, by: Time) {
        for pending in self.petitions.take_overdue(by) {
            self.settle(cx, &pending, Err(ObjectRefusal::NoTracker));
        }
    }

    fn on_granted(&mut self, cx: &mut Context, granted: Box<Granted>) {
        let id = granted.grant.object;
        if !self.holds(id)
            && let Some(pending) = self.petitions.disowning(id)
        {
            pending.withheld = Some(granted);
            return;
        }
        let Granted { grant, traits, state: recorded, state_epoch, age_ms } = *granted;
        if !self.catalogue.admits(id, grant.epoch) {
            return;
        }
        let (now, me, age) = (cx.now, cx.holder(), f64::from(age_ms) / 1e3 + cx.tracker.rtt);
        let checkpoint = State { course: extrapolate(recorded.course, age), ..recorded.clone() };
        let known = self.catalogue.known.entry(id).or_insert_with(|| {
            let role = Role::Owned(Holding::new(cx, &checkpoint));
            let mut known = Known::new(me, 0, traits.clone(), checkpoint.clone(), role);
            known.holding_mut().into_iter().for_each(|it| it.coasts_until = Some(now + COASTING));
            known
        });
        let is_spawning = known.holding().is_some_and(|it| it.grant.is_none());
        let is_current = is_spawning || known.epoch >= state_epoch;
        let was_ours = known.holding().is_some();
        if !(was_ours && is_current) {
            // What we saw last may be later than what the last owner told the registry.
            let seen = known.replica_mut().map(|it| it.last).filter(|_| is_current);
            let mut start = checkpoint;
            if let Some(seen) = seen {
                start.appearance = seen.appearance;
                if now.secs_since(seen.dated) < age {
                    start.course = known.course(now);
                }
            }
            let mut holding = Holding::new(cx, &start);
            holding.coasts_until = Some(now + COASTING);
            (known.role, known.locked) = (Role::Owned(holding), recorded.locked);
        }
        if !is_current || recorded.version > known.version {
            if known.data != recorded.data {
                known.announce_change(&mut cx.events, id);
            }
            (known.data, known.version) = (recorded.data.clone(), recorded.version);
        }
        (known.owner, known.epoch, known.traits) = (me, grant.epoch, traits);
        let holding = known.holding_mut().expect("it was ours, or has just been made so");
        holding.grant = Some(grant);
        holding.checkpointed = Checkpointed::granted(now, &recorded);
        if !was_ours {
            tracing::debug!(object = %id, "this peer now owns an object");
            known.announce_owner(&mut cx.events, id);
        }
        known.review(cx, &cx.mover(), id);
    }

    fn on_ended(&mut self, cx: &mut Context, id: ObjectId, epoch: u64, fate: Fate) {
        self.petitions.disowning(id).into_iter().for_each(|pending| pending.withheld = None);
        if self.catalogue.known.get(&id).is_some_and(|known| known.epoch < epoch) {
            match fate {
                Fate::Owned(owner) => self.pass_to(cx, id, owner, epoch),
                Fate::Removed => self.catalogue.remove(cx, id, ObjectLeftReason::Removed),
                Fate::Parked => {
                    self.checkpoint_now(cx, id);
                    self.catalogue.remove(cx, id, ObjectLeftReason::OutOfSight);
                }
            }
        }
        self.catalogue.fence(id, epoch);
    }

    /// Notes that a known object has another owner, whose description is awaited.
    pub(super) fn pass_to(&mut self, cx: &mut Context, id: ObjectId, owner: Holder, epoch: u64) {
        self.checkpoint_now(cx, id);
        let Some(known) = self.catalogue.known.get_mut(&id) else { return };
        known.linger(cx.now, ObjectLeftReason::OutOfSight);
        known.epoch = epoch;
        if std::mem::replace(&mut known.owner, owner) != owner {
            known.locked = false;
            known.announce_owner(&mut cx.events, id);
        }
    }

    pub(super) fn checkpoint_now(&mut self, cx: &mut Context, id: ObjectId) {
        if let Some(known) = self.catalogue.known.get_mut(&id) {
            self.checkpoints.hurry(cx, &self.petitions, id, known);
        }
    }

    pub(super) fn holds(&self, id: ObjectId) -> bool {
        self.catalogue.known.get(&id).is_some_and(|known| known.holding().is_some())
    }
}
