//! Names for peers, worlds and groups.

use std::{fmt, str::FromStr};

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

/// Identifies a peer or a tracker: the first 16 bytes of the SHA-256 of its public key.
///
/// It prints and parses as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u8; 16]", into = "[u8; 16]")]
pub struct PeerId(u128);

impl PeerId {
    /// The id of whoever holds this Ed25519 public key.
    pub fn of_key(public_key: &[u8]) -> Self {
        hash_prefix(public_key).into()
    }

    /// The first 8 digits, which is enough to tell peers apart in a log.
    pub fn short(self) -> String {
        format!("{:08x}", self.0 >> 96)
    }
}

impl From<[u8; 16]> for PeerId {
    fn from(bytes: [u8; 16]) -> Self {
        Self(u128::from_be_bytes(bytes))
    }
}

impl From<PeerId> for [u8; 16] {
    fn from(id: PeerId) -> Self {
        id.0.to_be_bytes()
    }
}

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The text was not a [`PeerId`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("an id is 32 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseIdError;

impl FromStr for PeerId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        if text.len() != 32 || !text.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(ParseIdError);
        }
        u128::from_str_radix(text, 16).map(Self).map_err(|_| ParseIdError)
    }
}

/// One of the separate worlds that a tracker serves. It prints as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorldId(pub [u8; 8]);

impl WorldId {
    /// The world of this name. The default world's name is empty.
    pub fn named(name: &str) -> Self {
        Self(hash_prefix(name.as_bytes()))
    }
}

impl fmt::Display for WorldId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// A named group within a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GroupId(pub [u8; 16]);

impl GroupId {
    /// The group of this name.
    pub fn named(name: &str) -> Self {
        Self(hash_prefix(name.as_bytes()))
    }
}

pub(crate) fn hash_prefix<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let hash = digest(&SHA256, bytes);
    std::array::from_fn(|index| hash.as_ref()[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_the_start_of_the_keys_hash_and_survives_printing() {
        let id = PeerId::of_key(b"abc");
        assert_eq!(id.to_string(), "ba7816bf8f01cfea414140de5dae2223");
        assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
        assert_eq!(id.short(), "ba7816bf");
    }

    #[test]
    fn near_misses_are_not_ids() {
        for text in ["", "ba78", "+a7816bf8f01cfea414140de5dae2223"] {
            assert_eq!(text.parse::<PeerId>(), Err(ParseIdError));
        }
    }
}
