//! The areas and groups that this peer listens to from afar.

use neighbourcast_shared::{
    bucket::Bucket,
    geometry::Disc,
    id::GroupId,
    wire::{Audience, MAX_AREAS, MAX_GROUPS, Message, Subscriptions},
};

use crate::{
    error::InputError,
    message::Via,
    overlay::{context::Context, outbox::Channel},
    tuning::SUBSCRIPTION_CHANGES,
};

#[derive(Debug)]
pub(super) struct OwnSubscriptions {
    wire: Subscriptions,
    /// The names of `wire.groups`, in the same order.
    names: Vec<String>,
    changed: bool,
    updates: Bucket,
}

impl OwnSubscriptions {
    pub fn new() -> Self {
        let updates = SUBSCRIPTION_CHANGES;
        Self { wire: Subscriptions::default(), names: Vec::new(), changed: false, updates }
    }

    pub fn subscribe(&mut self, area: Disc) -> Result<(), InputError> {
        if !self.wire.areas.contains(&area) {
            room_for_one_more("areas", self.wire.areas.len(), MAX_AREAS)?;
            self.wire.areas.push(area);
            self.changed = true;
        }
        Ok(())
    }

    pub fn unsubscribe(&mut self, area: Disc) {
        self.changed |= self.wire.areas.extract_if(.., |own| *own == area).count() > 0;
    }

    pub fn join(&mut self, group: &str) -> Result<(), InputError> {
        if !self.names.iter().any(|name| name == group) {
            room_for_one_more("groups", self.names.len(), MAX_GROUPS)?;
            self.names.push(group.into());
            self.wire.groups.push(GroupId::named(group));
            self.changed = true;
        }
        Ok(())
    }

    pub fn leave(&mut self, group: &str) {
        if let Some(index) = self.names.iter().position(|name| name == group) {
            self.names.remove(index);
            self.wire.groups.remove(index);
            self.changed = true;
        }
    }

    /// How a publication reaches the game; none if we no longer listen to its audience.
    pub fn via(&self, audience: Audience) -> Option<Via> {
        match audience {
            Audience::Area(area) => self.wire.include(audience).then_some(Via::Area(area)),
            Audience::Group(group) => {
                let index = self.wire.groups.iter().position(|&own| own == group)?;
                Some(Via::Group(self.names[index].clone()))
            }
        }
    }

    pub fn on_new_tracker(&mut self) {
        self.changed = self.wire != Subscriptions::default();
    }

    /// Tells the tracker of changes.
    pub fn sync(&mut self, cx: &mut Context) {
        if self.changed && cx.tracker.link.is_some() && self.updates.take(cx.now, 1.0) {
            self.changed = false;
            cx.send_to_tracker(Channel::Reliable, &Message::Subscriptions(self.wire.clone()));
        }
    }
}

fn room_for_one_more(what: &'static str, count: usize, limit: usize) -> Result<(), InputError> {
    if count < limit { Ok(()) } else { Err(InputError::TooMany { what, limit }) }
}
