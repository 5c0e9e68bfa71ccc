//! What a node needs to join.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
};

use neighbourcast_node::Config;

use crate::{
    arguments::{bytes, given, hand_out, seconds, text},
    status::{Failure, NcStatus, guard, release},
    values::{NcSpace, NcUp, NcVector, space_of, up_of},
};

/// What a node needs to join. Most values are checked only on joining.
pub struct NcConfig(pub(crate) Config);

fn change(
    config: Option<&mut NcConfig>,
    change: impl FnOnce(Config) -> Result<Config, Failure>,
) -> NcStatus {
    guard(|| {
        let config = given(config, "config")?;
        config.0 = change(config.0.clone())?;
        Ok(())
    })
}

/// Makes a configuration for the tracker at `[KEY@]HOST:PORT`. `KEY@` pins the tracker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_new(
    tracker: *const c_char,
    out: Option<&mut MaybeUninit<*mut NcConfig>>,
) -> NcStatus {
    guard(|| hand_out(out, || Ok(NcConfig(Config::new(unsafe { text(tracker, "tracker") }?)))))
}

/// Makes a configuration that finds a tracker on the local network by multicast DNS.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_discover(out: Option<&mut MaybeUninit<*mut NcConfig>>) -> NcStatus {
    guard(|| hand_out(out, || Ok(NcConfig(Config::discover()))))
}

/// Frees a configuration. Nodes that were made from it go on.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_free(config: Option<Box<NcConfig>>) {
    release(config);
}

/// Adds another tracker of the same cluster, to try when the others do not answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_add_tracker(
    config: Option<&mut NcConfig>,
    tracker: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.tracker(unsafe { text(tracker, "tracker") }?)))
}

/// Sets the `IP:PORT` for the node's UDP traffic. Default: any free port, IPv4 and IPv6.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_listen(
    config: Option<&mut NcConfig>,
    address: *const c_char,
) -> NcStatus {
    change(config, |config| {
        let address = unsafe { text(address, "address") }?;
        let refusal = |_| Failure::invalid(format!("{address:?} is not IP:PORT"));
        Ok(config.listen(address.parse().map_err(refusal)?))
    })
}

/// Sets the name that others see. Default: none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_name(
    config: Option<&mut NcConfig>,
    name: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.name(unsafe { text(name, "name") }?)))
}

/// Chooses one of the tracker's worlds, which never mix. Default: the one with the empty name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_world(
    config: Option<&mut NcConfig>,
    name: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.world(unsafe { text(name, "name") }?)))
}

/// Sets where the node starts. Default: the origin.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_position(
    config: Option<&mut NcConfig>,
    position: NcVector,
) -> NcStatus {
    change(config, |config| Ok(config.at(position)))
}

/// Sets how far the node sees. Default: 100.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_sight(config: Option<&mut NcConfig>, radius: f64) -> NcStatus {
    change(config, |config| Ok(config.sight(radius)))
}

/// Sets how far beyond their own sight others see the node. Default: 0.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_presence(config: Option<&mut NcConfig>, radius: f64) -> NcStatus {
    change(config, |config| Ok(config.presence(radius)))
}

/// Sets the error that others' drawing of the node may have right beside it. Default: a 2,000th of
/// the sight. Further off, 1% of the distance is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_precision(
    config: Option<&mut NcConfig>,
    distance: f64,
) -> NcStatus {
    change(config, |config| Ok(config.precision(distance)))
}

/// Sets whether height counts for the node's sight, casts and spheres. Default: `NC_SPACE_FLAT`.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_space(config: Option<&mut NcConfig>, space: NcSpace) -> NcStatus {
    change(config, |config| Ok(config.space(space_of(space)?)))
}

/// Sets which axis is the height, in all that goes into the node and comes out. Default: `NC_UP_Z`.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_up(config: Option<&mut NcConfig>, up: NcUp) -> NcStatus {
    change(config, |config| Ok(config.up(up_of(up)?)))
}

/// Caps the upload, with headers and handshakes; at least 8,000. Default: no cap.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_budget(
    config: Option<&mut NcConfig>,
    bytes_per_second: u32,
) -> NcStatus {
    change(config, |config| Ok(config.budget(bytes_per_second)))
}

/// Sets the time between two steps of the strategy, from 0.01 to 1. Default: 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_step(config: Option<&mut NcConfig>, interval: f64) -> NcStatus {
    change(config, |config| Ok(config.step(seconds(interval, "interval")?)))
}

/// Sets the secret that the tracker and all of its peers share. Default: none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_secret(
    config: Option<&mut NcConfig>,
    data: *const c_void,
    length: usize,
) -> NcStatus {
    change(config, |config| Ok(config.secret(unsafe { bytes(data, length) }?)))
}

/// Reads the secret from a copy of the tracker's secret file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_secret_file(
    config: Option<&mut NcConfig>,
    path: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.secret_file(unsafe { text(path, "path") }?)))
}

/// Sets the ticket, for a tracker that demands one: a JWT from the game's login service.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_ticket(
    config: Option<&mut NcConfig>,
    ticket: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.ticket(unsafe { text(ticket, "ticket") }?)))
}

/// Reads the ticket from a file, and again whenever the tracker has been lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_ticket_file(
    config: Option<&mut NcConfig>,
    path: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.ticket_file(unsafe { text(path, "path") }?)))
}

/// Has the tracker relay all traffic, so that no other peer learns an address of this node. Default: off.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_hide_address(
    config: Option<&mut NcConfig>,
    hide: bool,
) -> NcStatus {
    change(config, |config| Ok(config.hide_address(hide)))
}

/// Has others see this node even if the tracker makes it a referee. Default: off.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_seen_as_referee(
    config: Option<&mut NcConfig>,
    seen: bool,
) -> NcStatus {
    change(config, |config| Ok(config.seen_as_referee(seen)))
}

/// Makes the node's key, and so its id, from exactly 32 random bytes. Default: a new key each time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_key(
    config: Option<&mut NcConfig>,
    data: *const c_void,
    length: usize,
) -> NcStatus {
    change(config, |config| {
        let seed = unsafe { bytes(data, length) }?.try_into();
        Ok(config.key(seed.map_err(|_| Failure::invalid("a key is 32 bytes"))?))
    })
}

/// Keeps the node's key in a private file, which is made if it is missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nc_config_set_key_file(
    config: Option<&mut NcConfig>,
    path: *const c_char,
) -> NcStatus {
    change(config, |config| Ok(config.key_file(unsafe { text(path, "path") }?)))
}

/// Sets how long finding a tracker may take, and then joining it. Default: 10.
#[unsafe(no_mangle)]
pub extern "C" fn nc_config_set_join_timeout(
    config: Option<&mut NcConfig>,
    limit: f64,
) -> NcStatus {
    change(config, |config| Ok(config.join_timeout(seconds(limit, "limit")?)))
}
