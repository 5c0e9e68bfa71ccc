//! A terminal game of catch that shows Neighbourcast at work.
