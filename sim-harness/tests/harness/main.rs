//! The harness, and the protocol as it behaves on the virtual network.

mod network;
mod oracle;
mod real_quic;
mod runs;
mod storm;
mod support;
