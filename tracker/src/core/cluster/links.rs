//! One authenticated link to each other shard. The lesser id dials.

use std::time::Duration;

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    secret::{Claim, Proof},
    transport::{Binding, Cause, CloseCode, LinkId, Output},
    wire::{Message, shard::ShardMessage},
};

use super::{LinkState, Sibling};
use crate::core::{Shard, admission::Connection};

const REDIAL: Duration = Duration::from_millis(300);
/// A link or a dial that has been silent for this long is started afresh.
const PATIENCE: Duration = Duration::from_secs(5);

fn claim(binding: &Binding, by_dialler: bool) -> Claim<'_> {
    Claim { binding, world: WorldId(*b"<shards>"), by_dialler }
}

impl Shard {
    pub(super) fn tend_links(&mut self) {
        for index in 0..self.cluster.siblings.len() {
            let sibling = &mut self.cluster.siblings[index];
            let (id, addr) = (sibling.member.id, sibling.member.addr);
            match sibling.link {
                LinkState::Down { retry_at } if self.id < id && self.now >= retry_at => {
                    let link = LinkId::dialled(self.cluster.dials);
                    self.cluster.dials += 1;
                    (sibling.link, sibling.heard) = (LinkState::Dialling(link), self.now);
                    self.cluster.by_link.insert(link, id);
                    self.out.0.push_back(Output::Dial { link, addr, expect: Some(id) });
                }
                LinkState::Down { .. } => {}
                _ if self.now > sibling.heard + PATIENCE => {
                    self.drop_link(id, Some(CloseCode::Silent));
                }
                _ => {}
            }
        }
    }

    pub(in crate::core) fn greet_sibling(&mut self, connection: Connection) {
        let Connection { link, id, rtt, binding, .. } = connection;
        match self.cluster.on_link(link) {
            Some(sibling) if sibling.member.id == id => {
                (sibling.link, sibling.rtt) = (LinkState::Greeting(link, binding), rtt);
                self.say_hello(link, &binding);
            }
            _ => self.out.close(link, CloseCode::Idle),
        }
    }

    fn say_hello(&mut self, link: LinkId, binding: &Binding) {
        let proof = claim(binding, link.is_dialled()).prove(self.config.secret.as_ref());
        self.out.reliable(link, &Message::Shard(Box::new(ShardMessage::Hello(proof))));
    }

    pub(in crate::core) fn accept_sibling(&mut self, connection: Connection, proof: Option<Proof>) {
        let Connection { link, id, rtt, binding, .. } = connection;
        if !self.cluster.has(id) {
            return self.refuse(link, CloseCode::WrongWorld);
        }
        if !claim(&binding, true).holds(self.config.secret.as_ref(), proof.as_ref()) {
            return self.refuse(link, CloseCode::WrongSecret);
        }
        self.strangers.swap_remove(&link);
        self.drop_link(id, Some(CloseCode::Duplicate));
        self.cluster.by_link.insert(link, id);
        self.cluster.siblings[&id].rtt = rtt;
        self.say_hello(link, &binding);
        self.open_link(id, link);
    }

    /// Takes the answer to our greeting.
    pub(super) fn on_hello(&mut self, id: PeerId, proof: Option<Proof>) {
        let LinkState::Greeting(link, binding) = self.cluster.siblings[&id].link else { return };
        if claim(&binding, false).holds(self.config.secret.as_ref(), proof.as_ref()) {
            self.open_link(id, link);
        } else {
            self.stats.refusals += 1;
            self.drop_link(id, Some(CloseCode::WrongSecret));
        }
    }

    /// Tells a shard all that it should know, since it may have restarted.
    fn open_link(&mut self, id: PeerId, link: LinkId) {
        let sibling = &mut self.cluster.siblings[&id];
        (sibling.link, sibling.heard) = (LinkState::Ready(link), self.now);
        self.send_heartbeat(&[id]);
        self.border.advertise_soon();
        for subscriber in self.subscribers.of_shard(self.id).cloned().collect::<Vec<_>>() {
            self.queue_for(id, ShardMessage::Subscribed(subscriber));
        }
    }

    pub(in crate::core) fn on_sibling_closed(&mut self, link: LinkId, cause: &Cause) {
        if let Some(&id) = self.cluster.by_link.get(&link) {
            if *cause == Cause::Remote(CloseCode::WrongSecret) {
                tracing::warn!("shard {} holds another secret", id.short());
            }
            self.drop_link(id, None);
        }
    }

    /// Forgets a link and all that came over it, and closes it if given a code.
    pub(super) fn drop_link(&mut self, id: PeerId, code: Option<CloseCode>) {
        let was_ready = self.cluster.ready_link(id).is_some();
        let sibling = &mut self.cluster.siblings[&id];
        let Some(link) = sibling.link_id() else { return };
        let down = LinkState::Down { retry_at: self.now + REDIAL };
        *sibling = Sibling { link: down, ..Sibling::new(sibling.member) };
        self.cluster.by_link.swap_remove(&link);
        if let Some(code) = code {
            self.out.close(link, code);
        }
        if was_ready {
            self.border.forget_shard(id);
            self.connectivity.forget_shard(id);
            self.connectivity.ask(self.now);
            self.subscribers.doubt(self.now, id);
        }
    }
}
