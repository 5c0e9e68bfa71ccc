//! What a run is given: the world, its peers, the network and the faults.

mod class;
mod definition;
mod error;
mod fault;
mod file;
pub(crate) mod parameter;
pub(crate) mod range;
mod summary;
mod value;

#[cfg(test)]
mod tests;

pub use self::{
    class::Class,
    definition::{Axis, Mobility, Network, Scenario, Space, Transport, Zones},
    error::ScenarioError,
    fault::Fault,
};
