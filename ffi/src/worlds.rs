//! Changing world, and what only a referee may do.

use std::ffi::c_char;

use neighbourcast_node::{Entrance, Removal};

use crate::{
    arguments::{seconds, text},
    node::{NcNode, with},
    status::{Failure, NcStatus},
    values::{NcId, NcVector},
};

/// A listed world. It lives as long as its event.
#[repr(C)]
#[derive(Debug)]
pub struct NcWorld {
    /// Its name.
    pub name: *const c_char,
    /// How many peers are in it.
    pub peers: u32,
    /// Whether it has a password.
    pub has_password: bool,
}

/// Goes to another world, with tied objects and parties. `NC_EVENT_KIND_WORLD_ENTERED` follows.
///
/// `password` may be null. A `listed` world is among those that `nc_node_worlds` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_enter_world(
    node: Option<&NcNode>,
    world: *const c_char,
    at: NcVector,
    password: *const c_char,
    listed: bool,
) -> NcStatus {
    with::<Failure>(node, |node| {
        let mut entrance = Entrance::new(unsafe { text(world, "world") }?, at).listed(listed);
        if !password.is_null() {
            entrance = entrance.password(unsafe { text(password, "password") }?);
        }
        Ok(node.enter_world(entrance)?)
    })
}

/// Asks for the listed worlds. `NC_EVENT_KIND_WORLDS` follows.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_worlds(node: Option<&NcNode>) -> NcStatus {
    with(node, |node| node.worlds())
}

/// As a referee, claims an object whatever its owner has done.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_force_claim(node: Option<&NcNode>, object: NcId) -> NcStatus {
    with(node, |node| node.force_claim(object.into()))
}

/// As a referee, removes a peer of this world and tells it `reason`. It may come back at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_kick(
    node: Option<&NcNode>,
    peer: NcId,
    reason: *const c_char,
) -> NcStatus {
    with::<Failure>(node, |node| {
        Ok(node.remove_peer(peer.into(), Removal::Kick, unsafe { text(reason, "reason") }?)?)
    })
}

/// The same, and keeps its player out for `duration` seconds, or with 0 for good.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_ban(
    node: Option<&NcNode>,
    peer: NcId,
    duration: f64,
    reason: *const c_char,
) -> NcStatus {
    with::<Failure>(node, |node| {
        let ban = Removal::Ban(Some(seconds(duration, "duration")?).filter(|it| !it.is_zero()));
        Ok(node.remove_peer(peer.into(), ban, unsafe { text(reason, "reason") }?)?)
    })
}
