//! One message of each sub-kind about objects, for the wire's tests.

use bytes::Bytes;

use super::{objects::*, registry::*, *};
use crate::{
    geometry::Vec3,
    id::WorldId,
    motion::{Course, Interest, Mover},
    object::*,
    transport::MAX_DATAGRAM,
};

fn state(data: Bytes) -> State {
    let course = Course::new(Vec3::new(1.5, -2.0, 3.0), Vec3::new(4.0, -5.0, 0.25));
    State { course, appearance: Appearance::default(), data, locked: true, version: 3 }
}

fn holder() -> Holder {
    Holder::new(PeerId::of_key(b"a"), 7)
}

fn packet(items: Vec<(u32, Item)>) -> Exchange {
    let (stream, seq, clock) = (70_000, 70_001, 70_002);
    Exchange::Packet(Packet { stream, seq, clock, continues: true, wants_ack: false, items })
}

fn describe(state: State) -> Item {
    let grant =
        Signer::new(&[1; 32]).grant(WorldId::named("w"), holder(), holder().object_id(1), 1 << 40);
    Item::Describe(Box::new(Description {
        grant,
        persistent: true,
        tied: false,
        state,
        teleports: 2,
    }))
}

pub fn samples() -> Vec<Message> {
    let (data, signer) = (Bytes::from_static(b"hi"), Signer::new(&[1; 32]));
    let (world, object, state) =
        (WorldId::named("w"), ObjectId::of_key("door"), state(data.clone()));
    let (course, key) = (state.course, signer.key());
    let traits =
        Traits { key: Some("door".into()), persistent: true, tied: false, respawn_ms: Some(9) };
    let (addr, mover) =
        ("192.0.2.1:4000".parse().unwrap(), Mover::new(course, Interest::new(9.0, 1.0)));
    let card = Card { id: holder().peer(), session: 7, addr, local: Vec::new(), name: "a".into() };
    let sighting = Sighting { card, mover, age_ms: 250 };
    let requests = [
        Request::Spawn(object, Box::new((traits.clone(), state.clone()))),
        Request::Claim(object, 5),
        Request::Take(object),
        Request::Release(object),
        Request::Despawn(object),
        Request::Undo(object),
        Request::Leave,
    ];
    let changes = [Change::Moved(course), Change::Whole(state.clone())];
    let petitions = requests.map(|request| Petition::Request(4, request)).into_iter().chain([
        Petition::Attach { key: Some(key), held: vec![(object, 5)], capacity: 300 },
        Petition::Checkpoint(changes.map(|change| Checkpoint { object, change }).into(), 300),
    ]);
    let grant = signer.grant(world, holder(), object, 6);
    let orders = [
        FromRegistry::Invite,
        FromRegistry::Attached(1, key),
        FromRegistry::Answer(4, Ok(data.clone())),
        FromRegistry::Answer(4, Err(ObjectRefusal::NoTracker)),
        FromRegistry::Undone(4),
        FromRegistry::Granted(Box::new(Granted {
            grant,
            traits,
            state: state.clone(),
            state_epoch: 5,
            age_ms: 9,
        })),
        FromRegistry::Ended(object, 6, Fate::Owned(holder())),
        FromRegistry::Ended(object, 6, Fate::Parked),
        FromRegistry::Ended(object, 6, Fate::Removed),
        FromRegistry::Viewers(vec![sighting.clone()]),
    ];
    let leave = ToRegistry { attachment: 1, body: Petition::Request(4, Request::Leave) };
    let proxied = [
        Proxied::Wanted,
        Proxied::Reported(vec![(world, sighting.clone())]),
        Proxied::FromPeer(world, Box::new(sighting), leave),
        Proxied::ToPeer(holder(), FromRegistry::Invite),
    ];
    let items = [describe(state), Item::Motion(course, 2, None), Item::Drop, Item::Remove];
    let exchanges = [
        packet((1..).zip(items).collect()),
        Exchange::Watch(vec![3], mover),
        Exchange::Reset(2),
        Exchange::Letter(Letter { object, seq: 5, after: 3, data }),
        Exchange::LetterAck(object, 5),
    ];
    let none = Fields::default;
    (petitions
        .map(|body| Message::ToRegistry(Box::new(ToRegistry { attachment: 1, body }), none())))
    .chain(orders.map(|it| Message::FromRegistry(Box::new(it), none())))
    .chain(proxied.map(|it| Message::Proxied(Box::new(it), none())))
    .chain(exchanges.map(|it| Message::Objects(it, none())))
    .collect()
}

#[test]
fn the_largest_object_and_letter_each_fit_a_relayed_datagram() {
    let mut largest = state(vec![0; MAX_OBJECT_DATA].into());
    largest.appearance.pose = crate::appearance::Pose::new(&"p".repeat(32)).unwrap();
    let (object, data) = (ObjectId::of_key(""), vec![0; MAX_UNRELIABLE].into());
    let letter = Exchange::Letter(Letter { object, seq: u64::MAX, after: u64::MAX, data });
    for exchange in [packet(vec![(u32::MAX, describe(largest))]), letter] {
        let payload = Message::Objects(exchange, Fields::default()).encode();
        let relayed = Message::Relay(Relay { peer: holder().peer(), session: u32::MAX, payload });
        assert!(relayed.encode().len() <= MAX_DATAGRAM);
    }
}
