//! Proximity networking for games: the Neighbourcast peer.

#[doc(hidden)]
pub mod core;
mod error;
mod event;
mod message;
mod neighbour;
mod overlay;
mod position;
mod strategy;

pub use bytes::Bytes;
pub use neighbourcast_shared::{
    geometry::{Disc, Point},
    id::{ParseIdError, PeerId},
    spec::{SpecError, StrategySpec},
};

pub use self::{
    core::Stats,
    error::{InputError, SendError, SendFailure},
    event::{Event, LeftReason},
    message::{Delivery, MessageId, Target, Via},
    neighbour::Neighbour,
    overlay::{Overlay, Profile},
    position::{Position, Velocity},
    strategy::{DEFAULT_STRATEGY, Strategies, Strategy},
};
