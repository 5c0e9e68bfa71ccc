//! Finds crowds, and seats their members. In a cluster, one shard serves all the members of a crowd.
//!
//! Members of one crowd are not introduced to each other. They forward each other through a grid.

mod crowd;
mod telling;

use std::ops::ControlFlow;

use bytes::Bytes;
use neighbourcast_shared::{
    id::{PeerId, WorldId},
    table::Table,
    time::Time,
    wire::{
        crowd::{MAX_SEATS, Seat},
        shard::{CrowdSite, MAX_CROWD_SITES},
    },
    world_clock::WorldClock,
};

use self::crowd::Crowd;
use super::{
    cluster::Cluster,
    context::Context,
    crowd_site::{draws, is_eligible},
    grid::Search,
    peer_info::PeerInfo,
    roster::{CrowdId, LocalPeer, Roster},
};
use crate::tuning::{
    CROWD_FORMS, CROWD_NEWS_SPACING, CROWD_SEARCH_SIGHTS, CROWD_SEARCH_SPACING, CROWD_SPARE_SEATS,
    MAX_CROWDS,
};

#[derive(Default)]
pub struct Crowds {
    by_world: Table<WorldId, Vec<Crowd>>,
    founded: u32,
    next_news: Option<Time>,
}

impl Crowds {
    fn of(&mut self, peer: &LocalPeer) -> Option<(&mut Crowd, Seat)> {
        let (id, seat) = peer.seat?;
        let crowds = self.by_world.get_mut(&peer.info.world)?;
        Some((crowds.iter_mut().find(|crowd| crowd.id() == id)?, seat))
    }

    /// Seats a peer that has just said where it is, if it is in a crowd or makes one.
    ///
    /// Gives the shard that it belongs with instead, if that has an older crowd there.
    pub fn consider(
        &mut self,
        cx: &mut Context,
        cluster: &Cluster,
        roster: &mut Roster,
        clock: &WorldClock,
        id: PeerId,
    ) -> Option<PeerId> {
        let peer = &mut roster[id];
        if !cx.config.services.crowds || !is_eligible(&peer.info) {
            return None;
        }
        let mover = peer.info.at(cx.now);
        let crowds = self.by_world.get_mut(&peer.info.world).map_or(&mut [][..], Vec::as_mut_slice);
        let has_room = crowds.len() < MAX_CROWDS;
        let own = crowds
            .iter_mut()
            .find(|crowd| peer.crowd().map_or_else(|| crowd.admits(&mover), |it| it == crowd.id()));
        let is_older = |other: &(u64, PeerId)| {
            own.as_ref().is_none_or(|own| *other < (own.site().founded, cx.id))
        };
        if let Some((_, shard)) = oldest_elsewhere(cx.now, cluster, &peer.info).filter(is_older) {
            return Some(shard);
        }
        match own {
            _ if !is_free(cx.now, peer) => {}
            Some(crowd) => crowd.seat(cx.now, peer),
            None if has_room && peer.list.len() + peer.told.len() + 1 >= CROWD_FORMS => {
                // A restarted tracker must not repeat the tags that its peers still hold.
                let tag = CrowdId(cx.started.wire_micros().wrapping_add(self.founded));
                let crowd = Crowd::new(cx.now, tag, &peer.info, clock);
                self.try_to_found(cx, cluster, roster, crowd);
            }
            None => {}
        }
        None
    }

    fn try_to_found(
        &mut self,
        cx: &mut Context,
        cluster: &Cluster,
        roster: &mut Roster,
        mut crowd: Crowd,
    ) {
        let now = cx.now;
        let CrowdSite { world, centre, sight, .. } = crowd.site();
        let budget = cx.limits.search_budget(now);
        let search = Search { world, at: centre.ground(), budget, turn: 0 };
        let mut found = Vec::new();
        let range = CROWD_SEARCH_SIGHTS * sight;
        let work = roster.grid().search(
            search,
            |_| range,
            |other, _| {
                found.push(other);
                ControlFlow::Continue(())
            },
        );
        cx.limits.charge_search(now, work);
        // The peers of other shards count too, and will be sent here.
        found.retain(|&other| roster.get_mut(other).is_none_or(|it| is_free(now, it)));
        let infos = found.iter().filter_map(|&other| roster.info(other));
        let infos = infos.filter(|it| oldest_elsewhere(now, cluster, it).is_none());
        let (found, movers): (Vec<_>, Vec<_>) = infos.map(|it| (it.card.id, it.at(now))).unzip();
        let in_sight = Vec::from_iter(movers.iter().filter(|it| crowd.admits(it)));
        if in_sight.len() < CROWD_FORMS {
            return;
        }
        // The founder may stand at the edge. Anybody who is left out would be dialled by all the rest.
        crowd.centre_on(&in_sight);
        for (member, mover) in found.into_iter().zip(&movers) {
            if let Some(peer) = roster.get_mut(member).filter(|_| crowd.admits(mover)) {
                crowd.seat(now, peer);
            }
        }
        tracing::debug!(?world, members = crowd.len(), "a crowd has formed");
        self.founded = self.founded.wrapping_add(1);
        self.by_world.entry(world).or_default().push(crowd);
        self.open_sites(cx, cluster, roster);
    }

    /// Notes which of our crowds other shards are to send peers to.
    fn open_sites(&self, cx: &Context, cluster: &Cluster, roster: &mut Roster) {
        let has_room =
            !cluster.is_draining() && roster.len() + CROWD_SPARE_SEATS <= cx.config.max_peers;
        let open = self
            .by_world
            .values()
            .flatten()
            .filter(|it| has_room && it.len() + CROWD_SPARE_SEATS <= MAX_SEATS);
        roster.set_crowd_sites(open.map(Crowd::site).take(MAX_CROWD_SITES).collect());
    }

    /// Whether to search for those whom a peer should be introduced to.
    ///
    /// A member's search has to pass its whole crowd by, so it is made seldom, and only if there are others.
    pub fn is_worth_a_search(&mut self, now: Time, roster: &Roster, id: PeerId) -> bool {
        let peer = &roster[id];
        let Some((crowd, seat)) = self.of(peer) else { return true };
        let local = roster.world(peer.info.world).map_or(0, |world| world.peers as usize);
        local + roster.border_peer_count() > crowd.len()
            && crowd.take_search(seat, now, CROWD_SEARCH_SPACING)
    }

    /// Frees the seat of a peer that this shard no longer serves.
    pub fn release(&mut self, peer: &LocalPeer, has_quit: bool) {
        self.of(peer).into_iter().for_each(|(crowd, seat)| crowd.vacate(seat, has_quit));
    }

    pub fn on_state(&mut self, peer: &LocalPeer, version: u32, data: Bytes) {
        if let Some((crowd, seat)) = self.of(peer) {
            crowd.set_state(seat, version, data);
        }
    }

    /// Those who have these seats in a peer's crowd.
    pub fn occupants(&mut self, peer: &LocalPeer, seats: &[Seat]) -> Vec<PeerId> {
        let Some((crowd, _)) = self.of(peer) else { return Vec::new() };
        seats.iter().filter_map(|&seat| Some(crowd.member(seat)?.id)).collect()
    }

    /// Tells the members what has changed, lets strays go, and ends the crowds that have thinned.
    pub fn tick(
        &mut self,
        cx: &mut Context,
        cluster: &Cluster,
        roster: &mut Roster,
        clock: &WorldClock,
    ) {
        if Some(cx.now) < self.next_news {
            return;
        }
        self.next_news = Some(cx.now + CROWD_NEWS_SPACING);
        self.by_world.retain(|_, crowds| {
            crowds.retain_mut(|crowd| {
                if crowd.is_due_for_review(cx.now) {
                    for stray in crowd.review(cx.now, roster) {
                        telling::dismiss(cx, &mut roster[stray]);
                    }
                    telling::send_samples(cx, roster, crowd, clock);
                }
                telling::send_news(cx, roster, crowd);
                crowd.len() > 0
            });
            !crowds.is_empty()
        });
        self.open_sites(cx, cluster, roster);
    }
}

/// The oldest crowd of another shard that would seat a peer: when it formed, and that shard.
fn oldest_elsewhere(now: Time, cluster: &Cluster, peer: &PeerInfo) -> Option<(u64, PeerId)> {
    let sites =
        cluster.alive(now).flat_map(|it| it.load.crowds.iter().map(|site| (site, it.member.id)));
    sites
        .filter(|(site, _)| draws(site, now, peer))
        .map(|(site, shard)| (site.founded, shard))
        .min()
}

/// Whether a peer may be given a seat.
fn is_free(now: Time, peer: &mut LocalPeer) -> bool {
    peer.seat.is_none()
        && is_eligible(&peer.info)
        && peer.limits.seatings.available(now) >= 1.0
        && !peer.info.is_stale(now)
}
