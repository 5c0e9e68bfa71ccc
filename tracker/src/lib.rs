//! The Neighbourcast tracker: admits peers and keeps their overlay in one piece.

#[doc(hidden)]
pub mod core;
