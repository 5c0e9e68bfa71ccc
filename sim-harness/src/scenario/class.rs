//! Peers that differ from the rest: scouts and giants.

use std::{fmt, str::FromStr};

use super::{
    error::ScenarioError,
    range::{LENGTH, LENGTH_OR_ZERO},
    value::Value,
};

/// A share of the peers with their own sight or presence. As text: `0.1:sight=300:presence=20`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Class {
    /// The share of all peers.
    pub share: f64,
    /// Their sight, if not the scenario's.
    pub sight: Option<f64>,
    /// Their presence, if not the scenario's.
    pub presence: Option<f64>,
}

impl FromStr for Class {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        let number = |what: &str, value: &str, range| {
            f64::read(value, range)
                .map_err(|why| ScenarioError::new(format!("`{text}`: the {what} {why}")))
        };
        let mut parts = text.split(':');
        let share = number("share", parts.next().unwrap_or_default(), (0.0, 1.0))?;
        let mut class = Self { share, sight: None, presence: None };
        for part in parts {
            match part.split_once('=') {
                Some(("sight", value)) => class.sight = Some(number("sight", value, LENGTH)?),
                Some(("presence", value)) => {
                    class.presence = Some(number("presence", value, LENGTH_OR_ZERO)?);
                }
                _ => {
                    let message = format!("`{text}`: `{part}` is neither sight=R nor presence=R");
                    return Err(ScenarioError::new(message));
                }
            }
        }
        Ok(class)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.share)?;
        self.sight.map_or(Ok(()), |sight| write!(f, ":sight={sight}"))?;
        self.presence.map_or(Ok(()), |presence| write!(f, ":presence={presence}"))
    }
}
