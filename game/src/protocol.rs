//! What the players say to each other, as JSON. Chat is plain text.

use neighbourcast_node::PeerId;
use serde::{Deserialize, Serialize};

use crate::ball::Throw;

/// A player's latest-wins state, which newcomers get as they come into sight.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub in_bullet_time: bool,
}

/// The data of a shared object.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Thing {
    HeldBall { by: PeerId, rally: u32 },
    ThrownBall(Throw),
    LyingBall,
    Sheep,
    Apple,
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data always encodes")
}
