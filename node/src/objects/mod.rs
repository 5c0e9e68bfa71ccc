//! Shared objects at a peer: those that it owns and streams to viewers, and copies of others'.
//!
//! The tracker's registry says who owns each. Motion and data go straight from owner to viewer.

mod calls;
mod catalogue;
mod checkpoints;
mod known;
mod letters;
mod ownership;
mod petitions;
mod replica;
mod slot;
mod sources;
mod state;
mod stream;
mod streams;
mod tuning;

pub(crate) use self::state::Objects;
