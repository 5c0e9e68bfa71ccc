use std::fmt::Write;

use bytes::Bytes;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{shard::*, *};
use crate::{
    appearance::{Facing, Pose},
    geometry::{Disc, MAX_COORDINATE, Rect, Vec3},
    id::{GroupId, WorldId},
    motion::{Course, Interest, Mover},
    secret::Proof,
    transport::{MAX_DATAGRAM, MAX_MESSAGE},
};

fn status() -> Status {
    let course = Course::new(Vec3::new(1.5, -2.0, 3.0), Vec3::new(4.0, -5.0, 0.25));
    let interest = Interest::new(100.0, 8.0);
    Status { seq: 300, clock: 70_000, mover: Mover { course, interest }, teleports: 2 }
}

fn card() -> Card {
    let (addr, local) = ("192.0.2.1:4000".parse().unwrap(), "[2001:db8::1]:5".parse().unwrap());
    Card { id: PeerId::of_key(b"a"), session: 7, addr, local: vec![local], name: "Zoë".into() }
}

/// One message of each kind and of each sub-kind, made from these parts.
fn samples(status: Status, card: Card, data: Bytes) -> Vec<Message> {
    let mover @ Mover { course, interest } = status.mover;
    let (id, world, proof) = (card.id, WorldId::named("w"), Some(Proof([9; 32])));
    let sighting = Sighting { card: card.clone(), mover, age_ms: 250 };
    let (name, local) = (card.name.clone(), card.local.clone());
    let greeting = Box::new(Greeting { world, proof, session: 7, name, local, status });
    let (area, group) = (Disc { centre: course.ground(), radius: 6.0 }, GroupId::named("g"));
    let subscriptions = Subscriptions { areas: vec![area], groups: vec![group] };
    let shard = ShardCard { id, host: Some(card.addr.ip()), port: 4001 };
    let reliable = |to| Data::Reliable { seq: 5, after: 3, session: 7, to, data: data.clone() };
    let found = |subscribers| Message::Found(Found { ticket: 1, subscribers });
    let welcome = Welcome { proof, strategy: "basic".into(), population: 12, observed: card.addr };
    let mut all = vec![
        Message::Status(StatusMessage { status, hops: 1, signals: Signals::WANT, next: 10 }),
        Message::Status(StatusMessage {
            status: Status::default(),
            hops: 0,
            signals: Signals::NONE,
            next: 0,
        }),
        Message::Forwarded(Forwarded { status, card: card.clone(), hops: 2, age_ms: 40 }),
        Message::Hello(greeting.clone()),
        Message::Hints(vec![sighting.clone()]),
        Message::Data(Data::State { version: 3, data: data.clone() }),
        Message::Data(Data::StateAck(3)),
        Message::Data(Data::Cast(data.clone())),
        Message::Data(reliable(Addressed::Direct)),
        Message::Data(reliable(Addressed::Cast)),
        Message::Data(reliable(Addressed::Published(Audience::Group(group)))),
        Message::Data(Data::ReliableAck(5)),
        Message::Data(Data::Goodbye),
        Message::Join(greeting),
        Message::Report(Report { status, answer: true }),
        Message::ListChanges(ListChanges { added: vec![id], removed: vec![], check: true }),
        Message::Subscriptions(subscriptions.clone()),
        Message::Lookup(Lookup { ticket: 1, audience: Audience::Area(area) }),
        Message::Call(id),
        Message::Relay(Relay { peer: id, session: 7, payload: data.clone() }),
        Message::Welcome(Box::new(welcome)),
        Message::Pulse(Pulse { population: 12, build_age_ms: Some(900) }),
        Message::Introductions(vec![sighting.clone()]),
        Message::Connect(vec![sighting.clone()]),
        Message::Called(card.clone()),
        found(Ok(vec![card.clone()])),
        found(Err(LookupRefusal::Busy)),
        found(Err(LookupRefusal::TooMany)),
        Message::Shards(Shards { cards: vec![ShardCard { host: None, ..shard }] }),
        Message::HandOff(HandOff { epoch: 4, shard }),
    ];
    let mirrored = Mirrored { world, sighting, rtt_ms: 30 };
    let patch =
        Patch { world, peers: 3, area: Rect::square(9.0), interest, speed: 2.0, rtt_ms: 30 };
    let forward = |cargo| ShardMessage::Forward(Forward { world, to: id, searching: true, cargo });
    let between_shards = [
        ShardMessage::Hello(proof),
        ShardMessage::Heartbeat(Heartbeat { peers: 2, worlds: vec![(world, 2)], sample: vec![77] }),
        ShardMessage::Patches { change: PatchChange::Urgent, patches: vec![patch] },
        ShardMessage::Border(vec![mirrored.clone()]),
        ShardMessage::Gone(vec![id]),
        ShardMessage::SurveyWanted,
        ShardMessage::Survey(Survey {
            world,
            peers: vec![(id, course.ground(), 1)],
            bridges: vec![(1, id)],
        }),
        ShardMessage::SurveyEnd { asked: true },
        ShardMessage::Tree {
            world,
            edges: vec![TreeEdge { near: id, far: id, far_shard: Some(id) }],
        },
        ShardMessage::Offers(vec![(mirrored, id)]),
        ShardMessage::Subscribed(Subscriber { world, card: card.clone(), subscriptions }),
        ShardMessage::Unsubscribed { peer: id, moved: true },
        forward(Cargo::Call(card)),
        forward(Cargo::Relay(Relay { peer: id, session: 7, payload: data.clone() })),
        ShardMessage::Serving(id),
    ];
    all.extend(between_shards.map(|message| Message::Shard(Box::new(message))));
    all.extend([
        Message::Capabilities(Capabilities(1), Fields::default()),
        Message::Strategy(data.clone(), Fields::default().with(300, &"later")),
        Message::Capabilities(Capabilities(7), Fields::default().with(Fields::THREE_D, &())),
        Message::Motion(
            StatusMessage { status, hops: 0, signals: Signals::WANT, next: 10 },
            Appearance {
                facing: Facing::new([0.0, 0.0, 1.0, 1.0]).unwrap(),
                pose: Pose::new("run").unwrap(),
            },
            Fields::default(),
        ),
        Message::Stamped(
            Data::Cast(data),
            1 << 50,
            Fields::default().with(Fields::HEIGHT, &course.position.z),
        ),
        Message::ClockRequest(70_000, Fields::default()),
        Message::ClockReply(70_000, 1 << 50, Fields::default()),
    ]);
    let author = Author { world, peer: id, session: 7 };
    let line = Line { author, id: 5, group, sent_at: 1 << 50, data: Bytes::from_static(b"hi") };
    let receipt = Receipt { author, id: 5, outcome: LineOutcome::Missed(Some(id)) };
    let whole = StatusMessage { status: self::status(), hops: 0, signals: Signals::WANT, next: 30 };
    let brief = Brief::of(&whole, Appearance::default(), 0.0).unwrap();
    assert_eq!(brief.expand(whole.status.mover.interest), whole);
    all.extend([
        Message::Line(Box::new(line), Fields::default()),
        Message::Receipt(receipt, Fields::default()),
        Message::Brief(brief, Fields::default()),
    ]);
    all.extend(super::object_samples::samples());
    all.extend(super::admission_samples::samples());
    let (key, signature) = ([3; 32], Bytes::from_static(b"signed"));
    let description = signal::Description { sdp: "v=0".into(), key, signature };
    let steps = [
        signal::Step::Offer(description.clone()),
        signal::Step::Answer(description),
        signal::Step::Candidate("candidate:1".into()),
    ];
    all.extend(steps.map(|step| {
        Message::Signal(Box::new(signal::Signal { attempt: 7, step }), Fields::default())
    }));
    all
}

fn fixed_samples() -> Vec<Message> {
    samples(status(), card(), Bytes::from_static(b"hi"))
}

#[test]
fn every_kind_encodes_to_the_bytes_of_version_1() {
    let mut text = String::new();
    for bytes in fixed_samples().iter().map(Message::encode) {
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        writeln!(text, "{} {hex}", KINDS[usize::from(bytes[0])]).unwrap();
    }
    assert!(KINDS.iter().all(|kind| text.lines().any(|line| line.starts_with(kind))));
    assert!(text.lines().eq(include_str!("version-1.golden").lines()), "now:\n{text}");
}

#[test]
fn cut_padded_and_unknown_messages_are_refused() {
    for bytes in fixed_samples().iter().map(Message::encode) {
        for cut in 0..bytes.len() {
            assert_eq!(Message::decode(&bytes[..cut]), Err(WireError::Malformed));
        }
        assert_eq!(Message::decode(&[&bytes[..], &[0]].concat()), Err(WireError::Malformed));
    }
    assert_eq!(Message::decode(&[200, 1]), Err(WireError::UnknownKind(200)));
}

#[test]
fn unknown_capabilities_and_fields_are_skipped_and_known_ones_read() {
    let fields = Fields::default().with(9, &[1.5_f64; 3]).with(2, &"known").with(700, &());
    let bytes = Message::Capabilities(Capabilities(u64::MAX), fields).encode();
    let Ok(Message::Capabilities(theirs, fields)) = Message::decode(&bytes) else { panic!() };
    assert_eq!(theirs.common(Capabilities::ALL), Capabilities::ALL);
    assert_eq!((fields.get(2), fields.get::<u8>(3)), (Ok(Some(String::from("known"))), Ok(None)));

    let flood = (0..=MAX_FIELDS as u16).fold(Fields::default(), |all, tag| all.with(tag, &()));
    let bytes = Message::Capabilities(Capabilities::ALL, flood).encode();
    assert_eq!(Message::decode(&bytes), Err(WireError::Oversized("list of fields")));
}

#[test]
fn a_huge_length_is_refused_without_allocating() {
    for start in [&[3][..], &[4, 2], &[7]] {
        let bytes = [start, &[253], &[0xff; 8]].concat();
        assert_eq!(Message::decode(&bytes), Err(WireError::Malformed));
    }
    assert_eq!(Message::decode(&[0; MAX_MESSAGE + 1]), Err(WireError::Oversized("message")));
}

/// How the samples that differ from the good ones fare.
fn verdicts(spoilt: Vec<Message>) -> Vec<Result<Message, WireError>> {
    let pairs =
        spoilt.into_iter().zip(fixed_samples()).map(|(bad, good)| (bad.encode(), good.encode()));
    pairs.filter(|(bad, good)| bad != good).map(|(bad, _)| Message::decode(&bad)).collect()
}

#[test]
fn a_bad_number_is_refused_wherever_it_stands() {
    let spoilers: [fn(&mut Status); 6] = [
        |status| status.mover.course.position.x = f64::NAN,
        |status| status.mover.course.position.y = 2.0 * MAX_COORDINATE,
        |status| status.mover.course.position.z = f64::INFINITY,
        |status| status.mover.course.velocity.y = f64::NAN,
        |status| status.mover.interest.sight = -1.0,
        |status| status.mover.interest.presence = f32::INFINITY,
    ];
    for spoil in spoilers {
        let mut status = status();
        spoil(&mut status);
        let verdicts = verdicts(samples(status, card(), Bytes::from_static(b"hi")));
        assert!(verdicts.len() >= 10);
        assert!(verdicts.iter().all(|verdict| *verdict == Err(WireError::BadNumber)), "{status:?}");
    }
}

#[test]
fn a_long_name_is_refused_wherever_it_stands() {
    let card = Card { name: "n".repeat(MAX_NAME + 1), ..card() };
    let verdicts = verdicts(samples(status(), card, Bytes::from_static(b"hi")));
    assert!(verdicts.len() >= 10);
    assert!(verdicts.iter().all(|verdict| *verdict == Err(WireError::Oversized("name"))));
}

#[test]
fn the_largest_datagrams_fit_even_when_relayed() {
    let relayed = |message: Message| {
        Message::Relay(Relay { peer: card().id, session: u32::MAX, payload: message.encode() })
            .encode()
            .len()
    };
    let state = Data::State { version: u32::MAX, data: vec![0; MAX_UNRELIABLE].into() };
    assert!(relayed(Message::Data(state)) <= MAX_DATAGRAM);
    let mover = status().mover;
    let batches = datagram_batches(vec![Sighting { card: card(), mover, age_ms: 0 }; 50]);
    assert_eq!(batches.iter().map(Vec::len).sum::<usize>(), 50);
    assert!(batches.into_iter().all(|batch| relayed(Message::Hints(batch)) <= MAX_DATAGRAM));
}

prop_compose! {
    fn any_status()(
        (seq, clock, teleports) in any::<(u16, u32, u8)>(),
        [x, y, z] in [-1e15..1e15, -1.0..1.0, -9.0..9.0_f64],
        [vx, vy, vz] in prop_oneof![Just([0.0; 3]), [-1e9..1e9_f32, -1.0..1.0_f32, -1.0..1.0_f32]],
        [sight, presence] in [0.0..1e9_f32, 0.0..1.0_f32],
    ) -> Status {
        let course = Course::new(Vec3::new(x, y, z.trunc()), Vec3::new(vx.into(), vy.into(), vz.into()));
        Status { seq, clock, mover: Mover { course, interest: Interest::new(sight, presence) }, teleports }
    }
}

prop_compose! {
    fn any_card()(id: [u8; 16], session: u32, ip: std::net::IpAddr, port: u16, name in ".{0,16}") -> Card {
        let addr = (ip, port).into();
        Card { id: id.into(), session, addr, local: vec![addr; session as usize % 5], name }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_message_survives_the_round_trip(status in any_status(), card in any_card(), data: Vec<u8>) {
        for message in samples(status, card, data.into()) {
            prop_assert_eq!(Message::decode(&message.encode()), Ok(message));
        }
    }

    #[test]
    fn whatever_decodes_from_damaged_bytes_can_be_sent_on(place: usize, byte: u8) {
        for mut bytes in fixed_samples().iter().map(|message| message.encode().to_vec()) {
            let place = place % bytes.len();
            bytes[place] = byte;
            if let Ok(message) = Message::decode(&bytes) {
                prop_assert_eq!(Message::decode(&message.encode()), Ok(message));
            }
        }
    }
}
