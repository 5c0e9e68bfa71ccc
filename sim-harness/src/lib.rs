//! Runs Neighbourcast peers and trackers by the hundred and measures what they see.
