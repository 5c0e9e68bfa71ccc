//! Each host's gauge of congestion, fed as the QUIC driver feeds its own.

use neighbourcast_shared::{
    congestion::{Gauge, LinkGauge},
    time::Time,
    transport::{Feedback, LinkId},
};

use super::{state::EndRef, units::Node};

/// Both tables grow as they are used, so on perfect paths they stay empty.
#[derive(Default)]
pub(super) struct Gauges {
    hosts: Vec<Gauge>,
    /// Each end's, and whether it has lost a packet since its last acknowledgement.
    ends: Vec<(LinkGauge, bool)>,
}

fn grown<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}

impl Gauges {
    pub fn on_open(&mut self, end: EndRef) {
        if let Some(gauge) = self.ends.get_mut(end.0 as usize) {
            *gauge = Default::default();
        }
    }

    pub fn on_loss(&mut self, end: EndRef) {
        grown(&mut self.ends, end.0 as usize).1 = true;
    }

    /// An acknowledgement will reach `end` at `at`, `rtt` seconds after its packet left.
    pub fn on_ack(&mut self, at: u64, (end, node): (EndRef, Node), rtt: f64) {
        let (link, lost) = grown(&mut self.ends, end.0 as usize);
        let host = grown(&mut self.hosts, node.index());
        host.on_ack(Time(at), LinkId(end.0.into()), link, rtt, std::mem::take(lost));
    }

    pub fn feedback(&mut self, now: u64, node: Node, sent: u64) -> Feedback {
        grown(&mut self.hosts, node.index()).feedback(Time(now), sent)
    }
}
