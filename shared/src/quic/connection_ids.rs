//! Connection ids that an endpoint knows as its own after a restart, and that do not collide.
//!
//! quinn's generator draws only 24 bits, and does not check the id in a Retry against those in use.
//! With thousands of links, some dials would then go to another link and time out.

use std::time::Duration;

use quinn_proto::{ConnectionId, ConnectionIdGenerator, InvalidCid};
use ring::hmac;

use super::random;

const RANDOM: usize = 6;
/// The tag only spares us from answering stray packets, so it can be short.
const TAG: usize = 2;

pub(super) struct ConnectionIds(pub hmac::Key);

impl ConnectionIds {
    fn tagged(&self, drawn: &[u8]) -> ConnectionId {
        ConnectionId::new(&[drawn, &hmac::sign(&self.0, drawn).as_ref()[..TAG]].concat())
    }
}

impl ConnectionIdGenerator for ConnectionIds {
    fn generate_cid(&mut self) -> ConnectionId {
        self.tagged(&random::<RANDOM>())
    }

    fn validate(&self, id: &ConnectionId) -> Result<(), InvalidCid> {
        let is_ours = id.get(..RANDOM).is_some_and(|drawn| self.tagged(drawn) == *id);
        if is_ours { Ok(()) } else { Err(InvalidCid) }
    }

    fn cid_len(&self) -> usize {
        RANDOM + TAG
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_ids_of_a_busy_tracker_are_distinct_and_known_only_to_its_key() {
        let keyed = |key| ConnectionIds(hmac::Key::new(hmac::HMAC_SHA256, &[key]));
        let (mut before, after, other) = (keyed(1), keyed(1), keyed(2));
        let ids = BTreeSet::from_iter((0..20_000).map(|_| before.generate_cid()));
        assert_eq!(ids.len(), 20_000);
        assert!(ids.iter().all(|id| after.validate(id).is_ok()));
        assert!(ids.iter().filter(|id| other.validate(id).is_ok()).count() < 20);
    }
}
