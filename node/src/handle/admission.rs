//! A node's calls about who may play with it.

use super::node::Node;
use crate::{InputError, PeerId};

impl Node {
    /// Lets nothing more pass between this node and a peer. Each leaves the other's view, and the
    /// objects that it owns with it. It lasts as long as this node does.
    ///
    /// At most [`MAX_BLOCKS`](crate::limits::MAX_BLOCKS) can be blocked.
    pub fn block(&self, peer: PeerId) -> Result<(), InputError> {
        self.call(|core, now| core.block(now, peer))
    }

    /// Undoes a [`Self::block`].
    pub fn unblock(&self, peer: PeerId) {
        self.call(|core, _| core.unblock(peer));
    }

    /// Replaces the [ticket](crate::Config::ticket).
    ///
    /// A node that is in plays on when its ticket expires. It needs a fresh one only after an hour
    /// without a tracker, or to join a tracker that has restarted with a new key.
    pub fn set_ticket(&self, ticket: &str) -> Result<(), InputError> {
        self.call(|core, _| core.set_ticket(ticket))
    }
}
