//! One entry of the view.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::id::PeerId;

use crate::position::{Position, Velocity};

/// A peer in sight, at the moment of reading.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its id.
    pub id: PeerId,
    /// The name that it chose. Names need not be unique, and may hold any character.
    pub name: Arc<str>,
    /// The best estimate of where it is now. It jumps when a status corrects it.
    pub position: Position,
    /// Where to draw it: `position`, with corrections spread over 0.2 s. A teleport never slides.
    pub smoothed: Position,
    /// Its velocity.
    pub velocity: Velocity,
    /// How far it sees.
    pub sight: f64,
    /// How far out it can be seen.
    pub presence: f64,
    /// How long its messages take to reach us: half the round trip.
    pub delay: Duration,
    /// Changes whenever it teleports.
    pub teleports: u8,
    /// Whether its traffic passes through the tracker, for want of a direct path.
    pub relayed: bool,
    /// Its latest state, once that has arrived.
    pub state: Option<Bytes>,
}
