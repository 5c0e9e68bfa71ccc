//! The virtual network as a stage.

use std::{net::SocketAddr, time::Duration};

use neighbourcast_shared::{id::PeerId, time::Time};

use super::{core::Core, interface::Stage};
use crate::{
    RunError,
    net::{Network, Node, Traffic, mix},
};

/// Clocks start up to this many microseconds apart: 100 days, so that the wire's clock wraps for some.
const CLOCK_SPREAD: u64 = 100 * 86_400 * 1_000_000;

pub(crate) type Simulated = Network<Core>;

/// An id that looks random and ends in the host's number, so that finding the host takes no table.
fn name(seed: u64, node: Node) -> PeerId {
    let scattered = mix(seed ^ u64::from(node.0) << 32);
    let bits = u128::from(scattered) << 64 | u128::from(scattered as u32) << 32;
    (bits | u128::from(node.0)).to_be_bytes().into()
}

/// The host that has this id on a virtual network of this seed, if it has been added.
#[inline]
fn node_named(seed: u64, id: PeerId) -> Option<Node> {
    let node = Node(u128::from_be_bytes(id.into()) as u32);
    (name(seed, node) == id).then_some(node)
}

impl Stage for Simulated {
    fn add(&mut self, is_tracker: bool) -> Node {
        let id = name(self.seed(), Node(self.hosts() as u32));
        Network::add(self, id, is_tracker)
    }

    fn id(&self, node: Node) -> PeerId {
        name(self.seed(), node)
    }

    fn directory(&self) -> impl Fn(PeerId) -> Option<Node> + Sync + use<> {
        let seed = self.seed();
        move |id| node_named(seed, id)
    }

    fn addr(&self, node: Node) -> SocketAddr {
        Network::addr(self, node)
    }

    fn start(
        &mut self,
        node: Node,
        core: impl FnOnce(Time, Duration) -> Result<Core, RunError>,
    ) -> Result<(), RunError> {
        let luck = mix(mix(self.seed() ^ self.now().as_micros() as u64) ^ u64::from(node.0));
        let now = Time(Time::START.0 + luck % CLOCK_SPREAD);
        Network::start(self, node, now, core(now, self.now())?);
        Ok(())
    }

    fn stop(&mut self, node: Node, _cleanly: bool) {
        self.crash(node);
    }

    #[inline]
    fn with<R>(&mut self, node: Node, call: impl FnOnce(&mut Core, Time) -> R) -> Option<R> {
        Network::with(self, node, call)
    }

    fn with_each<T: Default + Send>(
        &mut self,
        call: impl Fn(Node, &mut Core, Time, &mut T) + Sync,
    ) -> Vec<T> {
        Network::with_each(self, call)
    }

    fn is_in_touch(&mut self, node: Node) -> bool {
        self.core(node).is_some() && !self.is_paused(node) && self.paths().side(node) == 0
    }

    fn set_side(&mut self, node: Node, side: u8) {
        self.paths().set_side(node, side);
    }

    #[inline]
    fn run_until(&mut self, time: Duration) -> Duration {
        Network::run_until(self, time);
        self.now()
    }

    fn traffic(&self) -> Traffic {
        Network::traffic(self).clone()
    }

    fn sent(&self, node: Node) -> u64 {
        Network::sent(self, node)
    }

    fn links_and_tasks(&self) -> (usize, usize) {
        (self.links().iter().sum(), 0)
    }

    fn check(&self) -> Result<(), RunError> {
        self.breach().map_or(Ok(()), |breach| Err(RunError::Failed(breach.into())))
    }
}
