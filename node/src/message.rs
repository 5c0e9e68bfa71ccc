//! How messages are addressed and named.

use std::fmt;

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

/// What a cast promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It arrives once and in order, or its failure is reported.
    Reliable,
    /// It is sent once, and may be lost or overtaken.
    Unreliable,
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
