//! How messages are addressed and named.

use std::{fmt, time::Duration};

use neighbourcast_shared::geometry::Disc;

use crate::position::Sphere;

/// Names a reliable send, cast or publication in [`Event::SendFailed`](crate::Event::SendFailed).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(pub u64);

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a message or a cast promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It arrives once and in order, or its failure is reported.
    Reliable,
    /// It is sent once, and may be lost or overtaken.
    Unreliable,
}

/// How a message or a cast is to be sent. Priority and age matter only when not all can go at once.
///
/// ```
/// # use {neighbourcast_node::SendOptions, std::time::Duration};
/// let voice = SendOptions::unreliable().priority(1).max_age(Duration::from_millis(80));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SendOptions {
    pub(crate) delivery: Delivery,
    pub(crate) priority: i8,
    pub(crate) max_age: Option<Duration>,
}

impl SendOptions {
    /// It arrives once and in order, or its failure is reported.
    pub const fn reliable() -> Self {
        Self { delivery: Delivery::Reliable, priority: 0, max_age: None }
    }

    /// It is sent at most once, and may be lost or overtaken.
    pub const fn unreliable() -> Self {
        Self { delivery: Delivery::Unreliable, ..Self::reliable() }
    }

    /// The higher goes first. The default is 0, which states and publications have too.
    ///
    /// Reliable messages to one peer stay in order, so an urgent one hurries those before it.
    #[must_use]
    pub const fn priority(self, priority: i8) -> Self {
        Self { priority, ..self }
    }

    /// How long it may wait to be sent, up to an hour.
    ///
    /// After that an unreliable one is dropped, and a reliable one fails as
    /// [`Expired`](crate::SendFailure::Expired). The default is 150 ms, and no limit if it is reliable.
    #[must_use]
    pub const fn max_age(self, max_age: Duration) -> Self {
        Self { max_age: Some(max_age), ..self }
    }
}

impl From<Delivery> for SendOptions {
    fn from(delivery: Delivery) -> Self {
        Self { delivery, ..Self::reliable() }
    }
}

/// Whom a publication is for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// Those who subscribe to an area that meets this one.
    Area(Disc),
    /// The members of this group.
    Group(String),
    /// Those who subscribe to an area that meets this one, in height too if both are in 3D.
    Sphere(Sphere),
}

/// How a received message was addressed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Via {
    /// To this peer alone.
    Direct,
    /// To all who see the sender.
    Cast,
    /// To this area, which meets one of ours.
    Area(Disc),
    /// To this group.
    Group(String),
    /// To this sphere, which meets one of our areas. A node in a flat space gets `Area` instead.
    Sphere(Sphere),
}
