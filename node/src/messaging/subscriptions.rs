//! The areas and groups that this peer listens to from afar.

use std::time::Duration;

use neighbourcast_shared::{
    bucket::Bucket,
    geometry::{Disc, Vec3},
    id::GroupId,
    motion::Space,
    time::Time,
    wire::{Audience, Line, MAX_AREAS, MAX_GROUPS, MAX_NAME, Reach, Subscriptions, ToTracker},
};

use crate::{
    context::{Channel, Context},
    error::InputError,
    message::Via,
    position::{Sphere, check_motion},
    tuning::SUBSCRIPTION_CHANGES,
};

/// A sphere, or without a height a disc at every height. The tracker knows only the disc.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub disc: Disc,
    pub height: Option<f64>,
}

impl Area {
    pub fn of_disc(disc: Disc) -> Result<Self, InputError> {
        InputError::unless(disc.is_valid(), "an area", "finite, with a radius from 0 to 1e15")?;
        Ok(Self { disc, height: None })
    }

    pub fn of_sphere(cx: &Context, Sphere { centre, radius }: Sphere) -> Result<Self, InputError> {
        let at = cx.up.inward(centre);
        let flat = Self::of_disc(Disc { centre: at.ground(), radius })?;
        check_motion(centre, None)?;
        Ok(Self { height: (cx.own.interest.space != Space::Flat).then_some(at.z), ..flat })
    }

    fn meets(self, other: Self) -> bool {
        let Some((a, b)) = self.height.zip(other.height) else {
            return self.disc.meets(other.disc);
        };
        let reach = self.disc.radius + other.disc.radius;
        self.disc.centre.distance_squared(other.disc.centre) + (a - b) * (a - b) <= reach * reach
    }
}

#[derive(Debug)]
struct Membership {
    group: GroupId,
    name: String,
    since: Time,
}

#[derive(Debug)]
pub(crate) struct OwnSubscriptions {
    areas: Vec<Area>,
    groups: Vec<Membership>,
    changed: bool,
    has_listened: bool,
    updates: Bucket,
}

impl OwnSubscriptions {
    pub fn new() -> Self {
        let updates = SUBSCRIPTION_CHANGES;
        Self { areas: Vec::new(), groups: Vec::new(), changed: false, has_listened: false, updates }
    }

    pub fn subscribe(&mut self, area: Area) -> Result<(), InputError> {
        if !self.areas.contains(&area) {
            room_for_one_more("areas", self.areas.len(), MAX_AREAS)?;
            self.areas.push(area);
            self.changed = true;
        }
        Ok(())
    }

    pub fn unsubscribe(&mut self, area: Area) {
        self.changed |= self.areas.extract_if(.., |own| *own == area).count() > 0;
    }

    pub fn join(&mut self, now: Time, name: &str) -> Result<(), InputError> {
        let group = group_named(name)?;
        if self.membership(group).is_none() {
            room_for_one_more("groups", self.groups.len(), MAX_GROUPS)?;
            self.groups.push(Membership { group, name: name.into(), since: now });
            self.changed = true;
        }
        Ok(())
    }

    pub fn leave(&mut self, name: &str) {
        self.changed |= self.groups.extract_if(.., |it| it.name == name).count() > 0;
    }

    fn membership(&self, group: GroupId) -> Option<&Membership> {
        self.groups.iter().find(|it| it.group == group)
    }

    /// Whether a line may have been published since we joined its group. Shards repeat older ones after an outage.
    pub fn is_due(&self, now: Time, line: &Line) -> bool {
        let waited = Duration::from_millis(line.waited_ms.into());
        self.membership(line.group).is_some_and(|it| waited <= now - it.since)
    }

    /// How a publication reaches the game; none if we no longer listen to its audience.
    pub fn via(&self, cx: &Context, audience: Audience, height: Option<f64>) -> Option<Via> {
        match audience {
            Audience::Area(disc) => {
                self.areas.iter().find(|own| own.meets(Area { disc, height }))?;
                Some(match height.filter(|_| cx.own.interest.space != Space::Flat) {
                    Some(z) => {
                        let centre = cx.up.outward(Vec3 { z, ..disc.centre.into() });
                        Via::Sphere(Sphere { centre, radius: disc.radius })
                    }
                    None => Via::Area(disc),
                })
            }
            Audience::Group(group) => Some(Via::Group(self.membership(group)?.name.clone())),
        }
    }

    /// Whether this is the radio of a group that we are in.
    pub fn is_tuned_to(&self, reach: Reach) -> bool {
        self.groups.iter().any(|it| Reach::of_group(it.group) == reach)
    }

    /// Only parties hold in another world.
    pub fn leave_world(&mut self) {
        self.areas.clear();
        self.groups.retain(|it| it.group.is_party());
    }

    /// A new tracker knows nothing of them, and an old one may hold some that have since ended.
    pub fn on_new_tracker(&mut self, cx: &mut Context, has_lapsed: bool) {
        self.changed |= self.has_listened;
        if has_lapsed && self.has_listened && !(self.areas.is_empty() && self.groups.is_empty()) {
            cx.events.note_lag();
        }
    }

    /// Tells the tracker of changes.
    pub fn sync(&mut self, cx: &mut Context) {
        if self.changed && cx.tracker.link.is_some() && self.updates.take(cx.now, 1.0) {
            self.changed = false;
            self.has_listened = true;
            let areas = self.areas.iter().map(|it| it.disc).collect();
            let groups = self.groups.iter().map(|it| it.group).collect();
            cx.send_to_tracker(
                Channel::Reliable,
                &ToTracker::Subscriptions(Subscriptions { areas, groups }),
            );
        }
    }
}

pub(crate) fn group_named(name: &str) -> Result<GroupId, InputError> {
    InputError::if_longer("the group's name", name.len(), MAX_NAME).map(|()| GroupId::named(name))
}

fn room_for_one_more(what: &'static str, count: usize, limit: usize) -> Result<(), InputError> {
    if count < limit { Ok(()) } else { Err(InputError::TooMany { what, limit }) }
}
