//! The Neighbourcast tracker: admits peers and keeps their overlay in one piece.
//!
//! Most people run it as `neighbourcast tracker`. To run one inside a program of your own, such as
//! a game that hosts, see [`Tracker`].

#[doc(hidden)]
pub mod core;
mod etcd;
mod http;
mod server;

pub use neighbourcast_shared::{
    geometry::{Point, Rect},
    id::PeerId,
    secret::Secret,
    spec::Services,
};

pub use self::{
    core::Zoning,
    etcd::Etcd,
    server::{Config, StartError, Tracker},
};
