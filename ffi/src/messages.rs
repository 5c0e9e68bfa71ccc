//! State, messages, casts, and publish and subscribe.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
};

use neighbourcast_node::{Delivery, FrameNode, MessageId, Target};

use crate::{
    arguments::{bytes, text},
    node::{NcNode, with},
    status::{Failure, NcStatus},
    values::{NcArea, NcId, NcSphere},
};

unsafe fn post(
    node: Option<&NcNode>,
    (data, length): (*const c_void, usize),
    message_id: Option<&mut MaybeUninit<u64>>,
    send: impl FnOnce(&FrameNode, &[u8]) -> Result<MessageId, Failure>,
) -> NcStatus {
    with::<Failure>(node, |node| {
        let MessageId(number) = send(node, unsafe { bytes(data, length) }?)?;
        if let Some(out) = message_id {
            out.write(number);
        }
        Ok(())
    })
}

/// Sets the node's state. All who see the node get the latest one, newcomers too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_set_state(
    node: Option<&NcNode>,
    data: *const c_void,
    length: usize,
) -> NcStatus {
    with::<Failure>(node, |node| Ok(node.set_state(unsafe { bytes(data, length) }?)?))
}

/// Sends to a peer that is in view or was lately in touch.
///
/// It arrives once and in order, or `NC_EVENT_KIND_SEND_FAILED` names it by `message_id`, which may
/// be null here and below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_send(
    node: Option<&NcNode>,
    to: NcId,
    data: *const c_void,
    length: usize,
    message_id: Option<&mut MaybeUninit<u64>>,
) -> NcStatus {
    unsafe { post(node, (data, length), message_id, |node, data| Ok(node.send(to.into(), data)?)) }
}

/// Sends to all who see the node and are within `radius`, which may be `INFINITY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_cast(
    node: Option<&NcNode>,
    data: *const c_void,
    length: usize,
    reliable: bool,
    radius: f64,
    message_id: Option<&mut MaybeUninit<u64>>,
) -> NcStatus {
    let delivery = if reliable { Delivery::Reliable } else { Delivery::Unreliable };
    let radius = (radius != f64::INFINITY).then_some(radius);
    unsafe {
        post(node, (data, length), message_id, |node, data| Ok(node.cast(data, delivery, radius)?))
    }
}

/// Sends reliably to those who subscribe to an area that meets this one, at any distance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_publish_to_area(
    node: Option<&NcNode>,
    area: NcArea,
    data: *const c_void,
    length: usize,
    message_id: Option<&mut MaybeUninit<u64>>,
) -> NcStatus {
    let target = Target::Area(area.into());
    unsafe { post(node, (data, length), message_id, |node, data| Ok(node.publish(target, data)?)) }
}

/// As `nc_node_publish_to_area`, for an area with a height.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_publish_to_sphere(
    node: Option<&NcNode>,
    sphere: NcSphere,
    data: *const c_void,
    length: usize,
    message_id: Option<&mut MaybeUninit<u64>>,
) -> NcStatus {
    let target = Target::Sphere(sphere.into());
    unsafe { post(node, (data, length), message_id, |node, data| Ok(node.publish(target, data)?)) }
}

/// Sends reliably to the members of a group, at any distance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_publish_to_group(
    node: Option<&NcNode>,
    group: *const c_char,
    data: *const c_void,
    length: usize,
    message_id: Option<&mut MaybeUninit<u64>>,
) -> NcStatus {
    unsafe {
        post(node, (data, length), message_id, |node, data| {
            Ok(node.publish(Target::Group(text(group, "group")?.into()), data)?)
        })
    }
}

/// Listens for publications to areas that meet this one, however far away.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_subscribe(node: Option<&NcNode>, area: NcArea) -> NcStatus {
    with(node, |node| node.subscribe(area.into()))
}

/// Undoes `nc_node_subscribe` with the same area.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_unsubscribe(node: Option<&NcNode>, area: NcArea) -> NcStatus {
    with::<Failure>(node, |node| {
        node.unsubscribe(area.into());
        Ok(())
    })
}

/// As `nc_node_subscribe`, for an area with a height.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_subscribe_sphere(node: Option<&NcNode>, sphere: NcSphere) -> NcStatus {
    with(node, |node| node.subscribe_sphere(sphere.into()))
}

/// Undoes `nc_node_subscribe_sphere` with the same sphere.
#[unsafe(no_mangle)]
pub extern "C" fn nc_node_unsubscribe_sphere(node: Option<&NcNode>, sphere: NcSphere) -> NcStatus {
    with::<Failure>(node, |node| {
        node.unsubscribe_sphere(sphere.into());
        Ok(())
    })
}

/// Listens for publications to a group, such as a party.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_join_group(
    node: Option<&NcNode>,
    group: *const c_char,
) -> NcStatus {
    with::<Failure>(node, |node| Ok(node.join_group(unsafe { text(group, "group") }?)?))
}

/// Undoes `nc_node_join_group`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_node_leave_group(
    node: Option<&NcNode>,
    group: *const c_char,
) -> NcStatus {
    with(node, |node| unsafe { text(group, "group") }.map(|group| node.leave_group(group)))
}
