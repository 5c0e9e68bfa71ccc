//! The links of a peer in a browser: a WebSocket to its tracker, and WebRTC to other pages.
//!
//! They carry the same messages as QUIC does. This is what they lack of QUIC: packets that hold
//! several messages, a round trip, and the proof of each end's key. None of it does any IO.

mod packet;
mod proof;
#[cfg(test)]
mod tests;

pub use self::{
    packet::{Frame, Framing, MAX_PACKET, Packet},
    proof::{Challenged, Handshake, Offer, challenge},
};

/// The path of a tracker's WebSocket, within its HTTP address.
pub const PATH: &str = "/play/ws";
