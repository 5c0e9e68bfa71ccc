//! Proximity networking for games: the Neighbourcast peer.
