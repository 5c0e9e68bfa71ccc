//! Who is online, here or on another shard, a page at a time.

use neighbourcast_shared::{
    id::PeerId,
    wire::{Admin, Online, Who},
};

use super::tell;
use crate::{
    core::{access::Page, parts::Parts, roster::Resident},
    tuning::{MAX_QUERIES, PAGE, RELAYED_LATELY},
};

/// This shard's peers whose ids follow `after`.
pub fn page(Parts { cx, roster, .. }: &Parts, only: Option<&Who>, after: Option<PeerId>) -> Page {
    let is_wanted = |id: PeerId, peer: &Resident| match only {
        None => true,
        Some(Who::Key(key)) => *key == id,
        Some(Who::Subject(subject)) => peer.standing.subject.as_ref() == Some(subject),
    };
    let wanted =
        roster.residents.iter().filter(|(id, it)| Some(**id) > after && is_wanted(**id, it));
    let mut ids = Vec::from_iter(wanted.map(|(&id, _)| id));
    let has_more = ids.len() > PAGE;
    if has_more {
        ids.select_nth_unstable(PAGE);
        ids.truncate(PAGE);
    }
    ids.sort_unstable();
    let peers = ids.iter().map(|id| &roster.residents[id]).map(|peer| Online {
        holder: peer.holder(),
        player: peer.info.card.player(),
        name: peer.info.card.name.clone(),
        world_name: peer.standing.world_name.clone(),
        subject: peer.standing.subject.clone(),
        addr: peer.addr,
        is_hidden: peer.is_hidden(),
        position: peer.info.at(cx.now).course.position,
        rtt_ms: peer.info.rtt_ms(),
        is_relayed: peer.standing.relayed.is_some_and(|at| cx.now < at + RELAYED_LATELY),
    });
    Page { peers: peers.collect(), has_more: Some(has_more) }
}

/// Asks another shard for a page. Gives the number of the query, if the shard can be asked.
pub fn ask(
    shard: &mut Parts,
    other: PeerId,
    only: Option<Who>,
    after: Option<PeerId>,
) -> Option<u32> {
    let Parts { cx, cluster, access, .. } = shard;
    access.queries = access.queries.wrapping_add(1);
    let query = access.queries;
    tell(cx, cluster, other, Admin::Ask { query, only, after }).then_some(())?;
    if access.pages.len() >= MAX_QUERIES {
        access.pages.shift_remove_index(0);
    }
    access.pages.insert(query, (other, Page::default()));
    Some(query)
}

pub fn on_answer(
    shard: &mut Parts,
    from: PeerId,
    query: u32,
    peers: Vec<Online>,
    has_more: Option<bool>,
) {
    if let Some((asked, page)) = shard.access.pages.get_mut(&query)
        && *asked == from
        && page.peers.len() + peers.len() <= PAGE
    {
        page.peers.extend(peers);
        page.has_more = has_more;
    }
}
