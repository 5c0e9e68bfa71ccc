//! Admission by a shared secret, proved without sending it.

use std::fmt;

use ring::hmac;
use serde::{Deserialize, Serialize};

use crate::{id::WorldId, transport::Binding};

/// What a tracker and its peers must all hold.
#[derive(Clone)]
pub struct Secret(hmac::Key);

impl Secret {
    /// The secret made of these bytes. Use 16 random bytes or more: a guessable one can be found offline.
    pub fn new(bytes: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, bytes))
    }

    /// Whether it is made of these bytes. The time that this takes says nothing of it.
    #[doc(hidden)]
    pub fn is(&self, bytes: &[u8]) -> bool {
        hmac::verify(&self.0, b"token", hmac::sign(&Self::new(bytes).0, b"token").as_ref()).is_ok()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Shows that one end of one connection holds the secret. It is worthless anywhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof(pub [u8; 32]);

/// What a proof is about.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The connection.
    pub binding: &'a Binding,
    /// The world to which the prover belongs.
    pub world: WorldId,
    /// Whether the prover dialled. This stops a proof from being reflected.
    pub by_dialler: bool,
}

impl Claim<'_> {
    /// The proof to send; none in an open world.
    pub fn prove(&self, secret: Option<&Secret>) -> Option<Proof> {
        let tag = hmac::sign(&secret?.0, &self.bytes());
        tag.as_ref().try_into().ok().map(Proof)
    }

    /// Whether both ends hold the same secret, or neither holds one.
    pub fn holds(&self, secret: Option<&Secret>, proof: Option<&Proof>) -> bool {
        match (secret, proof) {
            (Some(secret), Some(proof)) => hmac::verify(&secret.0, &self.bytes(), &proof.0).is_ok(),
            (secret, proof) => secret.is_none() && proof.is_none(),
        }
    }

    /// The one of these secrets that the other end holds. It is none if neither end holds any.
    pub fn proved_among<'s>(
        &self,
        secrets: &'s [Secret],
        proof: Option<&Proof>,
    ) -> Option<Option<&'s Secret>> {
        match secrets {
            [] => self.holds(None, proof).then_some(None),
            _ => secrets.iter().map(Some).find(|&secret| self.holds(secret, proof)),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        [&self.binding[..], &self.world.0, &[self.by_dialler.into()]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_holds_only_for_its_secret_connection_world_and_direction() {
        let secret = Secret::new(b"swordfish");
        let claim = Claim { binding: &[1; 32], world: WorldId::named(""), by_dialler: true };
        let proof = claim.prove(Some(&secret));
        let holds = |claim: Claim| claim.holds(Some(&secret), proof.as_ref());
        assert!(holds(claim));
        assert!(!holds(Claim { binding: &[2; 32], ..claim }));
        assert!(!holds(Claim { world: WorldId::named("other"), ..claim }));
        assert!(!holds(Claim { by_dialler: false, ..claim }));
        assert!(!claim.holds(Some(&Secret::new(b"sword")), proof.as_ref()));
        assert!(!claim.holds(Some(&secret), None));
        assert!(!claim.holds(None, proof.as_ref()));
        assert!(claim.holds(None, None));
    }
}
