//! Whom the place of a crowd takes in.

use neighbourcast_shared::{motion::Mover, time::Time, wire::shard::CrowdSite};

use super::peer_info::PeerInfo;
use crate::tuning::{CROWD_MARGINS, CROWD_SIGHT_SHARE};

pub fn distance(site: &CrowdSite, mover: &Mover) -> f64 {
    mover.interest.space.project(mover.course.position - site.centre).length()
}

/// Whether a peer is within so many sights of the crowd's edge. One that sees little is better off with links.
pub fn holds(site: &CrowdSite, mover: &Mover, margin: f64) -> bool {
    f64::from(mover.interest.sight) >= CROWD_SIGHT_SHARE * site.sight
        && distance(site, mover) <= site.radius + margin * site.sight
}

/// Whether a peer may be in any crowd. A referee needs everybody first-hand.
pub fn is_eligible(peer: &PeerInfo) -> bool {
    !peer.card.is_referee
}

/// Whether a peer belongs in the crowd.
pub fn draws(site: &CrowdSite, now: Time, peer: &PeerInfo) -> bool {
    site.world == peer.world && is_eligible(peer) && holds(site, &peer.at(now), CROWD_MARGINS.0)
}
