//! Worlds, as a game enters and lists them.

use std::time::Duration;

use crate::position::Position;

/// A world to enter, and where.
///
/// ```
/// # use neighbourcast_node::Entrance;
/// let dungeon = Entrance::new("Ada's crypt", (0.0, 0.0)).password("mellon").listed(true);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Entrance {
    pub(crate) world: String,
    pub(crate) at: Position,
    pub(crate) password: Option<String>,
    pub(crate) listed: bool,
}

impl Entrance {
    /// The world of this name, which is made if nobody is in it.
    pub fn new(world: impl Into<String>, at: impl Into<Position>) -> Self {
        Self { world: world.into(), at: at.into(), password: None, listed: false }
    }

    /// The password. The world's objects and records are reached only by those who give the same.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    /// Whether the world is among those that others are shown, for as long as this peer is in it.
    pub fn listed(self, listed: bool) -> Self {
        Self { listed, ..self }
    }
}

/// A listed world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedWorld {
    /// Its name.
    pub world: String,
    /// How many peers are in it.
    pub peers: u32,
    /// Whether it has a password.
    pub has_password: bool,
}

/// How a referee removes a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Removal {
    /// It may come back at once.
    Kick,
    /// It is kept out for this long, or with none for good.
    Ban(Option<Duration>),
}
