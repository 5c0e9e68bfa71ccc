//! The Neighbourcast tracker: admits peers and keeps their overlay in one piece.
