//! The plugin in real apps, with a real tracker on loopback.

mod joining;
mod objects;
mod peers;
mod programs;
mod support;
