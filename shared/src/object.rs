//! Shared objects: their names, their state, and the tracker's signed word on who owns one.

use std::{fmt, str::FromStr};

use bytes::Bytes;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};

use crate::{
    appearance::Appearance,
    id::{ParseIdError, PeerId, WorldId, hash_prefix},
    motion::Course,
    wire::to_bytes,
};

/// The most bytes of data in an object. With the rest of its description, they fit one datagram.
pub const MAX_OBJECT_DATA: usize = 768;
/// The most bytes in an object's key.
pub const MAX_OBJECT_KEY: usize = 64;
/// The most objects that one peer owns.
pub const MAX_OWNED: usize = 1024;
/// The most objects within the spawner's sight of a new one, itself included.
pub const MAX_AREA_OBJECTS: usize = 1024;
/// The most objects in a world, with the removed ones that the tracker still remembers.
pub const MAX_WORLD_OBJECTS: usize = 2_000_000;

/// Identifies an object within its world. It prints and parses as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId([u8; 16]);

impl ObjectId {
    /// The id of the object that is spawned with this key, in any world.
    pub fn of_key(key: &str) -> Self {
        Self(hash_prefix(&to_bytes(&("key", key))))
    }

    /// Its first digits, for people to read.
    pub fn short(self) -> String {
        PeerId::from(self.0).short()
    }
}

impl From<[u8; 16]> for ObjectId {
    fn from(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }
}

impl From<ObjectId> for [u8; 16] {
    fn from(id: ObjectId) -> Self {
        id.0
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for ObjectId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        text.parse::<PeerId>().map(|id| Self(id.into()))
    }
}

/// One run of one peer. A peer that restarts owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Holder {
    // As bytes, which need no padding in a million records.
    peer: [u8; 16],
    session: u32,
}

impl Holder {
    /// This session of this peer.
    pub fn new(peer: PeerId, session: u32) -> Self {
        Self { peer: peer.into(), session }
    }

    /// The peer.
    pub fn peer(self) -> PeerId {
        self.peer.into()
    }

    /// Its session.
    pub fn session(self) -> u32 {
        self.session
    }

    /// The id of the object with no key that its request of this number spawns.
    pub fn object_id(self, request: u32) -> ObjectId {
        ObjectId(hash_prefix(&to_bytes(&("spawn", self, request))))
    }
}

/// What is settled when an object is spawned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// The key that its id was made from.
    pub key: Option<String>,
    /// Whether it outlives an empty area.
    pub persistent: bool,
    /// Whether it goes with its owner, and never to another.
    pub tied: bool,
    /// Milliseconds from being taken until it is back as it was spawned.
    pub respawn_ms: Option<u64>,
}

/// What an object's owner may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Its position and velocity.
    pub course: Course,
    /// Its facing and pose.
    pub appearance: Appearance,
    /// The game's own data.
    pub data: Bytes,
    /// Whether others' claims and takes are refused.
    pub locked: bool,
    /// Counts changes of `data` and `locked`, through all its owners.
    pub version: u64,
}

/// Why a request about an object was not met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum ObjectRefusal {
    /// There is no such object, or it has been taken or despawned.
    #[error("the object is gone, or never was")]
    Gone,
    /// Another peer's claim came first.
    #[error("another peer claimed the object first")]
    Contested,
    /// Its owner has locked it, or it is tied to its owner.
    #[error("the object is locked, or tied to its owner")]
    Locked,
    /// It is out of this peer's sight.
    #[error("the object is out of sight")]
    TooFar,
    /// This peer owns as many objects as one may.
    #[error("a peer can own at most {MAX_OWNED} objects")]
    PeerFull,
    /// The area holds as many objects as one may.
    #[error("an area can hold at most {MAX_AREA_OBJECTS} objects")]
    AreaFull,
    /// The world, or the tracker, holds as many objects as it may.
    #[error("a world can hold at most {MAX_WORLD_OBJECTS} objects")]
    WorldFull,
    /// No tracker that keeps objects answered within 10 s, or this peer left first.
    #[error("no tracker answered")]
    NoTracker,
}

impl ObjectRefusal {
    /// The reason as `--stdio` spells it, such as `too_far`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Gone => "gone",
            Self::Contested => "contested",
            Self::Locked => "locked",
            Self::TooFar => "too_far",
            Self::PeerFull => "peer_full",
            Self::AreaFull => "area_full",
            Self::WorldFull => "world_full",
            Self::NoTracker => "no_tracker",
        }
    }
}

/// The registry's word that a holder owns an object in one epoch. The owner shows it to viewers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    /// The object.
    pub object: ObjectId,
    /// Grows with each change of owner.
    pub epoch: u64,
    signature: [[u8; 32]; 2],
}

fn signed_text(world: WorldId, owner: Holder, object: ObjectId, epoch: u64) -> Bytes {
    to_bytes(&("neighbourcast grant", world, owner, object, epoch))
}

/// The public key of a registry. Epochs under different keys cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegistryKey([u8; 32]);

impl RegistryKey {
    /// Whether this registry made the grant, to this owner.
    pub fn has_signed(&self, world: WorldId, owner: Holder, grant: &Grant) -> bool {
        let text = signed_text(world, owner, grant.object, grant.epoch);
        let key = UnparsedPublicKey::new(&ED25519, self.0);
        key.verify(&text, grant.signature.as_flattened()).is_ok()
    }
}

/// Signs grants.
pub struct Signer(Ed25519KeyPair);

impl Signer {
    /// The signer whose key comes from this seed.
    pub fn new(seed: &[u8; 32]) -> Self {
        Self(Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed"))
    }

    /// The key that checks its grants.
    pub fn key(&self) -> RegistryKey {
        RegistryKey(std::array::from_fn(|at| self.0.public_key().as_ref()[at]))
    }

    /// Says that `owner` owns the object in this epoch.
    pub fn grant(&self, world: WorldId, owner: Holder, object: ObjectId, epoch: u64) -> Grant {
        let signature = self.0.sign(&signed_text(world, owner, object, epoch));
        let half = |half: usize| std::array::from_fn(|at| signature.as_ref()[32 * half + at]);
        Grant { object, epoch, signature: [half(0), half(1)] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_holds_only_for_its_owner_world_epoch_and_registry() {
        let (signer, world) = (Signer::new(&[1; 32]), WorldId::named("w"));
        let [owner, restarted] = [1, 2].map(|session| Holder::new(PeerId::of_key(b"a"), session));
        let (grant, key) = (signer.grant(world, owner, ObjectId::of_key("door"), 7), signer.key());
        assert!(key.has_signed(world, owner, &grant));
        assert!(!key.has_signed(world, restarted, &grant));
        assert!(!key.has_signed(WorldId::named("x"), owner, &grant));
        assert!(!key.has_signed(world, owner, &Grant { epoch: 8, ..grant }));
        assert!(!Signer::new(&[2; 32]).key().has_signed(world, owner, &grant));
    }

    #[test]
    fn an_id_survives_printing() {
        let id = ObjectId::of_key("door");
        assert_eq!(id.to_string().parse(), Ok(id));
        assert!("door".parse::<ObjectId>().is_err());
    }
}
