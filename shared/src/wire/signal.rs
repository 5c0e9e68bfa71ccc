//! What two pages tell each other, by way of the tracker, to open a WebRTC link.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{WireError, check::at_most};

/// The most bytes in a session description. A browser's has about 500.
const MAX_SDP: usize = 8192;
/// The most bytes in an ICE candidate.
const MAX_CANDIDATE: usize = 512;

/// One step of one attempt at a link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// Drawn at random by the page that offers.
    pub attempt: u32,
    /// The step.
    pub step: Step,
}

/// What a [`Signal`] says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// The dialler's description.
    Offer(Description),
    /// The other end's.
    Answer(Description),
    /// An address to try, from either end.
    Candidate(String),
}

/// A session description, signed. It holds the fingerprint of the DTLS certificate, so the
/// signature ties the link to the key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// As the browser made it.
    pub sdp: String,
    /// The sender's public key.
    pub key: [u8; 32],
    /// Ed25519.
    pub signature: Bytes,
}

impl Signal {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match &self.step {
            Step::Offer(it) | Step::Answer(it) => {
                at_most("description", it.sdp.len(), MAX_SDP)?;
                at_most("signature", it.signature.len(), 64)
            }
            Step::Candidate(it) => at_most("candidate", it.len(), MAX_CANDIDATE),
        }
    }
}
