//! The harness, and the protocol as it behaves on the virtual network.

mod network;
