//! What a run needs of the place where its cores run.

use std::{net::SocketAddr, time::Duration};

use neighbourcast_shared::{id::PeerId, time::Time};

use super::core::Core;
use crate::{
    RunError,
    net::{Node, Traffic},
};

/// Hosts, the paths between them, and the passing of time.
pub(crate) trait Stage {
    /// Adds a host on which nothing runs yet.
    fn add(&mut self, is_tracker: bool) -> Node;
    fn id(&self, node: Node) -> PeerId;
    /// Finds the host of an id, on any thread.
    fn directory(&self) -> impl Fn(PeerId) -> Option<Node> + Sync + use<Self>;
    /// Where a host listens, once it has been started.
    fn addr(&self, node: Node) -> SocketAddr;
    /// Starts a process, with the id and address that the host had before.
    ///
    /// `core` is given the host's time, and the stage's.
    fn start(
        &mut self,
        node: Node,
        core: impl FnOnce(Time, Duration) -> Result<Core, RunError>,
    ) -> Result<(), RunError>;
    /// Ends a process; if `cleanly`, after what it has put out is sent.
    fn stop(&mut self, node: Node, cleanly: bool);
    /// Calls a running core with its own time.
    fn with<R>(&mut self, node: Node, call: impl FnOnce(&mut Core, Time) -> R) -> Option<R>;
    /// Calls every running core at once. Runs of hosts note what they find, each in its own `T`.
    fn with_each<T: Default + Send>(
        &mut self,
        call: impl Fn(Node, &mut Core, Time, &mut T) + Sync,
    ) -> Vec<T>;
    /// Whether a process runs, and is neither paused nor cut off by a partition.
    fn is_in_touch(&mut self, node: Node) -> bool;
    fn set_side(&mut self, node: Node, side: u8);
    /// Lets time pass until `time` or a little later, and gives the time that it is.
    fn run_until(&mut self, time: Duration) -> Duration;
    fn traffic(&self) -> Traffic;
    /// The wire bytes that a host has sent.
    fn sent(&self, node: Node) -> u64;
    /// The link ends, and the tasks, that there are now.
    fn links_and_tasks(&self) -> (usize, usize);
    /// Fails if a core has broken its contract.
    fn check(&self) -> Result<(), RunError>;
}
