//! The C interface to the Neighbourcast peer.
