//! What a driver draws from the operating system, which a core may not.

use ring::rand::{SecureRandom, SystemRandom};

use super::Identity;

impl Identity {
    /// A new key.
    pub fn generate() -> Self {
        Self::from_seed(random())
    }
}

/// Bytes from the operating system's random source.
#[expect(clippy::disallowed_methods, reason = "keys and the seeds of the cores come from here")]
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the operating system has a random source");
    bytes
}
