//! What the players say to each other, as JSON.

use serde::{Deserialize, Serialize};

use crate::ball::Throw;

/// A player's latest-wins state, which newcomers get as they come into sight.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub has_ball: bool,
    pub in_bullet_time: bool,
}

/// A reliable cast.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Chat(String),
    Throw(Throw),
    /// Only the receiver decides on a catch, by its own screen, so no two can disagree.
    Catch {
        ball: u32,
        rally: u32,
    },
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data always encodes")
}
