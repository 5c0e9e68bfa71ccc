//! Who may play with a node.

use std::ffi::c_char;

use crate::{
    arguments::text,
    node::{NcNode, with},
    status::{Failure, NcStatus},
    values::NcId,
};

/// Lets nothing more pass between this node and a peer. Each leaves the other's view.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_block(node: Option<&NcNode>, peer: NcId) -> NcStatus {
    with(node, |node| node.block(peer.into()))
}

/// Undoes `nc_node_block`.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_unblock(node: Option<&NcNode>, peer: NcId) -> NcStatus {
    with::<Failure>(node, |node| {
        node.unblock(peer.into());
        Ok(())
    })
}

/// Replaces the ticket that the node shows if it has to join again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_set_ticket(
    node: Option<&NcNode>,
    ticket: *const c_char,
) -> NcStatus {
    with::<Failure>(node, |node| Ok(node.set_ticket(unsafe { text(ticket, "ticket") }?)?))
}
