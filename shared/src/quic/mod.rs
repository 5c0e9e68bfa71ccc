//! Runs any [`Protocol`](crate::transport::Protocol) over QUIC.
//!
//! One task serves a socket and all of its connections. It drives quinn's state machines itself,
//! so a status crosses no channel and wakes no other task on its way to the core.

mod address;
mod admission;
mod connection_ids;
mod counters;
mod driver;
mod endpoint;
mod files;
mod identity;
mod link;
pub mod mdns;
mod settings;
mod socket;
mod stream;
mod task;
mod tls;
mod transport;
mod udp;

pub use self::{
    address::{Address, AddressError, canonical, interface_addrs},
    admission::Limits,
    counters::{Counters, Tally, Traffic},
    driver::Driver,
    files::{FileError, read_secret},
    identity::{Identity, random},
    settings::bare_quinn,
    socket::{BindError, Socket},
    transport::Quic,
};
