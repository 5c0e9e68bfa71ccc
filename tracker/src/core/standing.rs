//! On what terms a resident was admitted, and what else an operator is shown of it.

use neighbourcast_shared::time::Time;

use super::speed::Odometer;

#[derive(Default)]
pub struct Standing {
    /// The player that its ticket names.
    pub subject: Option<String>,
    /// That ticket's digest, for its passes.
    pub ticket: [u8; 16],
    /// When it was last given a pass, and the version of the cluster's membership then.
    pub pass: Option<(Time, u32)>,
    /// None without a speed limit.
    pub odometer: Option<Box<Odometer>>,
    pub world_name: Option<String>,
    /// When it last had a message relayed.
    pub relayed: Option<Time>,
    /// Another session of its key that another shard serves, and when that was first heard of.
    pub rival: Option<(u32, Time)>,
}
