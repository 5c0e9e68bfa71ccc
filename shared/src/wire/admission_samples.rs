//! One of each message about admission, for the tests of the wire.

use super::*;
use crate::{
    geometry::Vec3, id::WorldId, motion::Course, pass::Holder, secret::Proof,
    transport::MAX_DATAGRAM,
};

fn audit(count: usize) -> Audit {
    let course = Course::new(Vec3::new(1.0, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0));
    let peer = PeerId::of_key(b"a");
    Audit { sight: 100.0, seen: vec![(peer, u32::MAX, course); count], dropped: Some(peer) }
}

pub fn samples() -> Vec<Message> {
    let (peer, world, none) = (PeerId::of_key(b"a"), WorldId::named("w"), Fields::default);
    let (holder, subject) = (Holder { peer, session: 7, world }, Who::Subject("ada".into()));
    let why = Dismissal { cause: RemovalCause::Banned, reason: "spam".into() };
    let pass = Pass { issued: 9, ticket: [1; 16], signer: [2; 32], signature: vec![3; 64].into() };
    let ban = Ban {
        target: Who::Key(peer),
        partner: Some(subject.clone()),
        reason: "spam".into(),
        changed: 8,
        until: Some(9),
        is_lifted: false,
    };
    let online = Online {
        holder,
        name: "Ada".into(),
        world_name: Some("w".into()),
        subject: Some("ada".into()),
        addr: ([192, 0, 2, 1], 4000).into(),
        position: Vec3::new(1.0, 2.0, 3.0),
        rtt_ms: 40,
        is_relayed: true,
        is_hidden: false,
    };
    let between_shards = [
        Admin::Removed(vec![(holder, why.clone())]),
        Admin::Barred(peer, Some("ada".into()), why.clone()),
        Admin::Bans(vec![ban]),
        Admin::Draining(true),
        Admin::Ask { query: 1, only: Some(subject), after: Some(peer) },
        Admin::Peers(1, vec![online]),
        Admin::PageEnd(1, false),
        Admin::Audit(peer, world, audit(1)),
        Admin::Disputed(peer, vec![peer]),
    ];
    let mut all = vec![
        Message::Pass(Box::new(pass), none().with(Fields::SIGNERS, &vec![peer])),
        Message::Dismissal(Box::new((why, Some(Proof([9; 32])))), none()),
        Message::Revoked(vec![(peer, 7)], none()),
        Message::Audit(audit(1), none()),
        Message::Disputed(vec![peer], none()),
    ];
    all.extend(between_shards.map(|it| Message::Admin(Box::new(it), none())));
    all
}

#[test]
fn the_largest_audit_fits_a_datagram() {
    assert!(Message::Audit(audit(MAX_AUDITED), Fields::default()).encode().len() <= MAX_DATAGRAM);
}
