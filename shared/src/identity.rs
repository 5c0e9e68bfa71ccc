//! The Ed25519 key that a peer or a tracker is known by.

use std::{fmt, sync::Arc};

use ring::{
    hmac,
    signature::{Ed25519KeyPair, KeyPair},
};

use crate::{id::PeerId, pass::PassKey};

/// A private key.
#[derive(Clone)]
pub struct Identity {
    seed: [u8; 32],
    pair: Arc<Ed25519KeyPair>,
}

impl Identity {
    /// The key that these secret bytes stand for.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        let pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes are a seed");
        Self { seed, pair: Arc::new(pair) }
    }

    /// Another key, always the same for this key and this label.
    pub fn derive(&self, label: impl AsRef<[u8]>) -> Self {
        Self::from_seed(self.secret_for("identity", label.as_ref()))
    }

    /// The id by which others know this key.
    pub fn id(&self) -> PeerId {
        PeerId::of_key(self.public_key())
    }

    /// This key as the signer of passes.
    pub fn pass_key(&self) -> PassKey {
        PassKey(self.pair.clone())
    }

    #[cfg(feature = "quic")]
    pub(crate) fn seed(&self) -> &[u8; 32] {
        &self.seed
    }

    pub(crate) fn public_key(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.pair.sign(message).as_ref().to_vec()
    }

    /// Secret bytes that survive a restart with this key, and say nothing of it.
    pub(crate) fn secret_for(&self, purpose: &str, detail: &[u8]) -> [u8; 32] {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &self.seed);
        let tag = hmac::sign(&key, &[purpose.as_bytes(), &[0], detail].concat());
        tag.as_ref().try_into().expect("SHA-256 gives 32 bytes")
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_keys_are_stable_and_distinct() {
        let identity = Identity::from_seed([7; 32]);
        assert_eq!(identity.derive("shard 1").id(), identity.derive("shard 1").id());
        assert_ne!(identity.derive("shard 1").id(), identity.derive("shard 2").id());
        assert_ne!(identity.derive("").id(), identity.id());
    }
}
