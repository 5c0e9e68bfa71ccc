//! What follows when a peer has said where it is: a seat in a crowd, introductions, and news for other shards.

use neighbourcast_shared::id::PeerId;

use super::Shard;
use crate::core::introduce::{News, introduce};

pub fn follow(shard: &mut Shard, id: PeerId, news: News) {
    let now = shard.cx.now;
    find_crowd(shard, id);
    if shard.crowds.is_worth_a_search(now, &shard.roster, id) {
        introduce(&mut shard.cx, &mut shard.roster, id, news);
        // A newcomer's introductions may show that it has made a crowd.
        if matches!(news, News::Joined | News::Rejoined) {
            find_crowd(shard, id);
        }
    }
    if !shard.roster[id].is_on_way_to_crowd(now) {
        shard.border.mirror(&mut shard.cx, &mut shard.cluster, &mut shard.roster[id]);
    }
}

fn find_crowd(shard: &mut Shard, id: PeerId) {
    let Shard { cx, cluster, roster, crowds, handoffs, planning, clock, .. } = shard;
    let host = crowds.consider(cx, cluster, roster, clock, id);
    if let Some(host) = host.and_then(|it| cluster.sibling_mut(it))
        && handoffs.order(cx, planning.map(), &roster[id], host)
    {
        roster[id].sent_to_crowd = Some(cx.now);
        roster[id].cover = None;
    }
}
