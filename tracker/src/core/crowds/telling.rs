//! What the members of a crowd are sent.

use std::hash::{DefaultHasher, Hash, Hasher};

use neighbourcast_shared::{
    id::PeerId,
    rounding::Slack,
    transport::Output,
    wire::{
        FromTracker, Motion, Wire,
        crowd::{Bundle, Capacity, MAX_NEWS, MAX_SNAPSHOT_BYTES, News, Packer, Snapshot},
    },
    world_clock::WorldClock,
};

use super::crowd::{Change, Crowd, Member};
use crate::{
    core::{
        context::Context,
        roster::{LocalPeer, Roster},
    },
    tuning::{MEMBERS_A_SAMPLE, SAMPLE_GRAIN},
};

/// Tells a peer that has lost its seat so.
pub fn dismiss(cx: &mut Context, peer: &mut LocalPeer) {
    peer.seat = None;
    cx.out.reliable(peer.link, &FromTracker::Crowd(vec![News::Ended]));
}

/// Tells newcomers of everybody, and the others of what has changed.
pub fn send_news(cx: &mut Context, roster: &Roster, crowd: &mut Crowd) {
    let now = cx.now;
    let (changes, first_untold) = crowd.take_changes(now);
    if changes.is_empty() {
        return;
    }
    let rows = News::Rows(crowd.rows() as u8);
    let state = |member: &Member| {
        let (version, data) = member.state.clone()?;
        Some(News::State(member.seat, version, data))
    };
    for receiver in crowd.members() {
        let peer = &roster[receiver.id];
        let seated = |member: &Member| {
            let other = &roster[member.id];
            let sighting = Box::new(other.info.seated_for(now, &peer.info));
            let teleports = other.status.teleports;
            News::Seated { seat: member.seat, turn: member.turn, sighting, teleports }
        };
        let mut news = Vec::new();
        if receiver.turn >= first_untold {
            let Member { seat, turn, .. } = *receiver;
            news.extend([News::Begun { tag: crowd.id().tag(), seat, turn }, rows.clone()]);
            news.extend(crowd.members().map(seated).chain(crowd.members().filter_map(state)));
        } else {
            news.extend(changes.iter().filter_map(|&change| match change {
                Change::Rows => Some(rows.clone()),
                Change::Seated(seat) => crowd.member(seat).map(seated),
                Change::Vacated(seat, has_quit) => Some(News::Vacated { seat, has_quit }),
                Change::State(seat) => state(crowd.member(seat)?),
            }));
        }
        let mut news = news.into_iter().peekable();
        while news.peek().is_some() {
            cx.out.reliable(peer.link, &FromTracker::Crowd(news.by_ref().take(MAX_NEWS).collect()));
        }
    }
}

/// Tells everybody what a few members have reported. No forwarder can know beforehand which.
pub fn send_samples(cx: &mut Context, roster: &Roster, crowd: &Crowd, clock: &WorldClock) {
    let draw = |member: &Member| {
        let mut hasher = DefaultHasher::new();
        (cx.now, cx.stats.messages, member.turn).hash(&mut hasher);
        hasher.finish()
    };
    let mut rows = vec![None; crowd.rows()];
    for member in crowd.members().filter(|it| !roster[it.id].info.is_stale(cx.now)) {
        let drawn = &mut rows[member.seat.row(crowd.rows())];
        *drawn = (*drawn).max(Some((draw(member), member.seat.number(), member.id)));
    }
    let mut drawn = Vec::from_iter(rows.into_iter().flatten());
    drawn.sort_unstable();
    drawn.truncate(crowd.len().div_ceil(MEMBERS_A_SAMPLE));
    let snapshot = |id: PeerId| {
        let peer = &roster[id];
        let estimate = peer.info.estimate;
        let distance = SAMPLE_GRAIN * estimate.mover.interest.scale();
        let motion =
            Motion { course: estimate.mover.course, keeps_pose: true, ..Motion::default() };
        Some(Snapshot {
            seat: peer.seat?.1,
            object: None,
            clock: Snapshot::clock_at(clock, estimate.dated),
            teleports: peer.status.teleports,
            capacity: Capacity::default(),
            motion: motion.rounded(Slack { distance, angle: 0.0 }),
        })
    };
    let mut bytes = 0;
    let mut packer = Packer::new(1);
    let fits = |it: &Snapshot| {
        bytes += packer.add(it).div_ceil(8);
        bytes <= MAX_SNAPSHOT_BYTES
    };
    let snapshots =
        drawn.into_iter().filter_map(|(.., id)| snapshot(id)).take_while(fits).collect();
    let samples = Bundle { tag: crowd.id().tag(), snapshots, ..Bundle::default() };
    let bytes = FromTracker::Samples(samples).encode();
    for member in crowd.members() {
        cx.out.push(Output::Datagram(roster[member.id].link, bytes.clone()));
    }
}
