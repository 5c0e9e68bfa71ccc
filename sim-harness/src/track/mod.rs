//! What movement is made of, whether a model or a trace gives it.

mod leg;
mod life;
mod route;

pub use self::{leg::Leg, life::Track};
pub(crate) use self::{
    leg::{Gait, MAX_LEGS, between, leg_index},
    life::MAX_TRACKS,
    route::{Route, bounds},
};
