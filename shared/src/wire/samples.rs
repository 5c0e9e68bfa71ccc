//! One message of each kind, for the tests.

use bytes::Bytes;

use super::{objects::*, registry::*, shard::*, *};
use crate::{
    appearance::{Appearance, Facing, Pose},
    geometry::{Disc, Rect, Vec3},
    id::{GroupId, PlayerId, WorldId},
    motion::Mover,
    object::{Access, ObjectId, ObjectRefusal, SessionId, Signer, State, Traits},
    pass::{Holder, Pass},
    record::{RecordName, Versioned},
    secret::{Answer, Offer, Proof},
};

/// A message's bytes, and how they fare when the enum of its link decodes and encodes them again.
pub type Sample = (Bytes, fn(&[u8]) -> Result<Bytes, WireError>);

fn encoded<T: Wire>(all: impl IntoIterator<Item = T>) -> impl Iterator<Item = Sample> {
    all.into_iter()
        .map(|it| -> Sample { (it.encode(), |bytes| T::decode(bytes).map(|it| it.encode())) })
}

/// Every kind, made from these parts.
pub fn samples(status: Status, card: Card, data: Bytes) -> Vec<Sample> {
    let mover @ Mover { course, interest } = status.mover;
    let id = card.id;
    let world = WorldId::named("w");
    let proof = Some(Proof([9; 32]));
    let share = Offer(Bytes::from_static(b"share"));
    let player = PlayerId::of_key(id);
    let sighting = Sighting { card: card.clone(), mover, age_ms: 250 };
    let signature = Bytes::from_static(b"signed");
    let pass = Pass {
        issued: 9,
        ticket: [2; 16],
        player: Some(player),
        signer: [3; 32],
        signature: signature.clone(),
    };
    let greeting = Greeting {
        world,
        session: 7,
        name: card.name.clone(),
        local: card.local.clone(),
        status,
        pass: Some(pass.clone()),
    };
    let area = Disc { centre: course.ground(), radius: 6.0 };
    let group = GroupId::named("g");
    let subscriptions = Subscriptions { areas: vec![area], groups: vec![group] };
    let relay = Relay { peer: id, session: 7, payload: data.clone() };
    let author = Author { world, peer: id, session: 7 };
    let line = Box::new(Line {
        author,
        id: 5,
        group,
        sent_at: 1 << 50,
        waited_ms: 700,
        data: data.clone(),
    });
    let door = Door { name: "w".into(), password: Some([4; 16]), is_listed: true };
    let room = Room { name: "w".into(), peers: 2, has_password: true, is_listed: true };
    let kick = Kick { peer: id, reason: "rude".into(), ban: Some(Some(60)) };
    let why = Dismissal { cause: RemovalCause::Banned, reason: "rude".into() };
    let appearance = Appearance {
        facing: Facing::new([0.0, 0.0, 1.0, 1.0]).unwrap(),
        pose: Pose::new("run").unwrap(),
        ..Appearance::default()
    };

    let object = ObjectId::of_key("door");
    let session = SessionId::new(id, 7);
    let traits = Traits {
        creator: Some(player),
        access: Access::Creator,
        editors: vec![player],
        sight: 100.0,
        ..Traits::default()
    };
    let state = State {
        course,
        appearance,
        is_coasting: true,
        data: data.clone(),
        locked: true,
        version: 8,
    };
    let signer = Signer::new(&[1; 32]);
    let grant = signer.grant(world, session, object, 3, &traits);
    let new = NewObject { id: object, traits: traits.clone(), state: state.clone(), is_held: true };
    let record = RecordName { name: "player/purse".into(), player: Some(player) };
    let request_id = RequestId { session, number: 4 };

    let reliable =
        |payload| PeerMessage::Data(Data::Reliable { seq: 5, after: 3, session: 7, payload });
    let message = |to| reliable(Payload::Message { to, sent_at: 1 << 50, data: data.clone() });
    let description =
        Description { grant, traits: traits.clone(), state: state.clone(), teleports: 1 };
    let items = [
        Item::Describe(Box::new(description)),
        Item::Motion(course, 1, None),
        Item::Drop,
        Item::Remove(Box::new(state.clone())),
    ];
    let packet = Packet {
        stream: 1,
        clock: 3,
        continues: true,
        wants_watch: true,
        items: (0..).zip(items).collect(),
    };
    let motion = Motion { course, appearance, keeps_pose: false };
    let corrections = Packet {
        stream: 1,
        clock: 3,
        continues: true,
        wants_watch: false,
        items: vec![(9, objects::Correction { motion, teleports: Some(1) })],
    };
    let offer =
        signal::Step::Offer(signal::Description { sdp: "v=0".into(), key: [3; 32], signature });
    let seat = crowd::Seat::first(70).successor();
    let capacity = crowd::Capacity::Lacking;
    let snapshot =
        |object| crowd::Snapshot { seat, object, clock: 700, teleports: 1, capacity, motion };
    let snapshots = [None, Some(crowd::ObjectAlias::of(7 << 32 | 3))].map(snapshot).into();
    let bundle = crowd::Bundle { tag: 5, number: 9, next: 3, snapshots };
    let between_peers = [
        PeerMessage::Status(StatusMessage {
            status,
            appearance,
            hops: 1,
            signals: Signals::ASK,
            next: 10,
            keeps_pose: false,
            is_brief: false,
        }),
        PeerMessage::Status(StatusMessage {
            keeps_pose: true,
            is_brief: true,
            ..StatusMessage::default()
        }),
        PeerMessage::Status(StatusMessage { signals: Signals::WANT, ..StatusMessage::default() }),
        PeerMessage::Forwarded(Forwarded { status, card: card.clone(), hops: 2, age_ms: 40 }),
        PeerMessage::Hello(Box::new(greeting.clone())),
        PeerMessage::Hints(vec![sighting.clone()]),
        reliable(Payload::State(3, data.clone())),
        reliable(Payload::Objects(Exchange::Reset(1))),
        reliable(Payload::Mail(objects::ObjectMail::Messages(object, 2, vec![data.clone()]))),
        PeerMessage::Data(Data::Unreliable {
            is_direct: true,
            sent_at: 1 << 50,
            data: data.clone(),
        }),
        message(Addressed::Direct),
        message(Addressed::Published(Audience::Area(area), Some(course.position.z))),
        PeerMessage::Data(Data::ReliableAck(5)),
        PeerMessage::Data(Data::Goodbye),
        PeerMessage::Strategy(data.clone()),
        PeerMessage::Objects(Exchange::Packet(packet)),
        PeerMessage::Motions(corrections),
        PeerMessage::Objects(Exchange::Watch(packing::Packed(mover))),
        PeerMessage::Pass(Box::new(pass.clone())),
        PeerMessage::Signal(Box::new(signal::Signal { attempt: 7, step: offer })),
        PeerMessage::Voice(Speech { count: 9, reach: Reach::within(25.0), data: data.clone() }),
        PeerMessage::Voice(Speech { count: 9, reach: Reach::Radio(*b"tag"), data: data.clone() }),
        reliable(Payload::Reception(Reception::Lossy)),
        PeerMessage::Data(Data::Blocked),
        PeerMessage::Bundle(bundle.clone()),
        PeerMessage::Subscription(crowd::Subscription { tag: 5, missed: Some((8, 1)), near: 7.5 }),
    ];

    let request = |request| Body::Request { number: 4, deadline: Some(1 << 40), request };
    let to_registry = [
        Body::Holding(vec![(object, 3)]),
        Body::Attach(Box::new(Attach {
            key: Some(signer.key()),
            open: vec![4],
            last_request: 5,
            blocked: vec![id],
            crowd: Some(5),
            ..Attach::default()
        })),
        Body::Change(Box::new(Change::Record(record.clone(), Some(1), Effect::Set(data.clone())))),
        Body::Change(Box::new(Change::Spawn(new.clone()))),
        request(Request::Spawn(Box::new(new))),
        request(Request::Claim { object, epoch: 3, force: true }),
        request(Request::Despawn(object, Box::new(state.clone()))),
        request(Request::Get(record.clone(), true)),
        request(Request::Transact { changes: 2, tag: Some("t".into()) }),
        Body::Read(vec![request_id]),
        Body::Checkpoint(
            vec![Checkpoint::Moved(object, course), Checkpoint::Whole(object, state.clone())],
            9,
        ),
        Body::Yield(Box::new(Yield { object, epoch: 3, state: state.clone(), has_let_go: true })),
        Body::Seen(6),
    ];
    let to_registry = to_registry.map(|body| ToRegistry { attachment: 1, body });
    let to_tracker = [
        ToTracker::Join(Box::new(Join {
            proof,
            door: Some(door.clone()),
            ticket: Some("t".into()),
            ..greeting.into()
        })),
        ToTracker::Report(Report { status, answer: true }),
        ToTracker::ListChanges(ListChanges {
            added: vec![id],
            removed: vec![],
            check: true,
            number: 2,
        }),
        ToTracker::ListUpdate(ListUpdate {
            added: vec![id.into()],
            removed: vec![4],
            check: true,
            number: 3,
        }),
        ToTracker::Alias(Alias { number: 3, peer: id, session: 7 }),
        ToTracker::Multicasts(vec![Multicast { receivers: vec![3, 300], payload: data.clone() }]),
        ToTracker::Subscriptions(subscriptions.clone()),
        ToTracker::Lookup(Lookup { ticket: 1, audience: Audience::Area(area) }),
        ToTracker::Call(id),
        ToTracker::Relay(relay.clone()),
        ToTracker::ClockRequest(70_000),
        ToTracker::Line(line.clone()),
        ToTracker::Audit(Audit { sight: 100.0, seen: vec![(id, 7, course)], dropped: None }),
        ToTracker::Knock(door),
        ToTracker::ListWorlds,
        ToTracker::Kick(kick.clone()),
        ToTracker::Prove(share.clone()),
        ToTracker::Announcement(crowd::Announcement::State(3, data.clone())),
        ToTracker::Announcement(crowd::Announcement::Cast {
            seats: vec![seat],
            sent_at: 1 << 50,
            data: data.clone(),
        }),
    ];

    let shown = Shown {
        object,
        epoch: 3,
        owner: None,
        is_forwarded: false,
        traits: traits.clone(),
        state: state.clone(),
    };
    let from_registry = [
        FromRegistry::Attached { attachment: 1, key: signer.key(), shown: 6 },
        FromRegistry::Answer(4, Err(ObjectRefusal::Denied)),
        FromRegistry::Owed(request_id, Reply::Taken(object, data.clone())),
        FromRegistry::Granted(Box::new(Granted {
            grant,
            traits,
            state: state.clone(),
            state_epoch: 2,
            age_ms: 5,
        })),
        FromRegistry::Recall(
            object,
            3,
            Recall::HandOver { to: Some(session), unless_locked: true },
        ),
        FromRegistry::Ended(object, 4, Fate::Removed(Some(Box::new(state)))),
        FromRegistry::Showing(Showing {
            number: 7,
            shown: vec![shown],
            hidden: vec![object],
            is_complete: true,
        }),
        FromRegistry::Viewers(vec![sighting.clone()]),
        FromRegistry::Record(record, Versioned { version: 2, data: Some(data.clone()) }),
    ];
    let shard = ShardCard { id, host: None, port: 4001 };
    let from_tracker = [
        FromTracker::Welcome(Box::new(Welcome {
            strategy: "basic".into(),
            population: 12,
            ..Welcome::default()
        })),
        FromTracker::Dismissal(why.clone()),
        FromTracker::Pulse(Pulse { population: 12, build_age_ms: Some(900), list_number: 3 }),
        FromTracker::Bundle(vec![Bundled { sender: 3, payload: relay.payload.clone() }]),
        FromTracker::Introductions(vec![sighting.clone()]),
        FromTracker::Connect(vec![sighting.clone()]),
        FromTracker::Called(card.clone()),
        FromTracker::Found(Found { ticket: 1, subscribers: Ok(vec![card.clone()]) }),
        FromTracker::Shards(Shards { cards: vec![shard] }),
        FromTracker::HandOff(HandOff { epoch: 4, shard }),
        FromTracker::Relay(relay.clone()),
        FromTracker::ClockReply(70_000, 1 << 50),
        FromTracker::ClockJumped,
        FromTracker::Line(line.clone()),
        FromTracker::Receipt(Receipt { author, id: 5, outcome: LineOutcome::Missed(Some(id)) }),
        FromTracker::Pass(Box::new(pass), vec![id]),
        FromTracker::Revoked(vec![(id, 7)]),
        FromTracker::Disputed(vec![id]),
        FromTracker::Door(None),
        FromTracker::Worlds(vec![room.clone()]),
        FromTracker::SightLimited(1000.0),
        FromTracker::Crowd(vec![
            crowd::News::Begun { tag: 5, seat, turn: 71 },
            crowd::News::Rows(8),
            crowd::News::Seated {
                seat,
                turn: 71,
                sighting: Box::new(sighting.clone()),
                teleports: 2,
            },
            crowd::News::State(seat, 3, data),
            crowd::News::Vacated { seat, has_quit: true },
            crowd::News::Ended,
        ]),
        FromTracker::Samples(bundle),
        FromTracker::Answers(vec![Answer { share: share.0.clone(), proof: Proof([8; 32]) }]),
    ];

    let mirrored = Mirrored { world, sighting: sighting.clone(), rtt_ms: 30 };
    let patch =
        Patch { world, peers: 3, area: Rect::square(9.0), interest, speed: 2.0, rtt_ms: 30 };
    let forward = |cargo| ShardMessage::Forward(Forward { world, to: id, searching: true, cargo });
    let between_shards = [
        ShardMessage::Hello(proof),
        ShardMessage::Prove(share),
        ShardMessage::Heartbeat(Heartbeat {
            peers: 2,
            worlds: vec![(world, 2)],
            rooms: vec![(world, room)],
            sample: vec![77],
            has_belongings: true,
            next: 4,
            silent: vec![id],
            crowds: vec![CrowdSite {
                world,
                centre: Vec3::new(3.0, 4.0, 0.0),
                radius: 20.0,
                sight: 100.0,
                founded: 9,
            }],
        }),
        ShardMessage::Patches(PatchChange::Urgent, vec![patch]),
        ShardMessage::Border(vec![mirrored.clone()]),
        ShardMessage::OnCourse(vec![(id.into(), 20)]),
        ShardMessage::Unknown(vec![id.into()]),
        ShardMessage::Gone(vec![id]),
        ShardMessage::SurveyWanted,
        ShardMessage::Survey(Survey {
            world,
            peers: vec![(id, course.ground(), 1)],
            bridges: vec![(1, id.into())],
        }),
        ShardMessage::SurveyEnd(true),
        ShardMessage::Tree(world, vec![TreeEdge { near: id, far: id, far_shard: Some(id) }]),
        ShardMessage::Offers(vec![(mirrored, id)]),
        ShardMessage::Subscribed(Subscriber { world, card: card.clone(), subscriptions }),
        ShardMessage::Unsubscribed(id, true),
        ShardMessage::Allowance(id, player, [2.0, 3.0]),
        forward(Cargo::Call(card)),
        forward(Cargo::Relay(relay)),
        ShardMessage::Serving(id),
        ShardMessage::ClockRequest(70_000),
        ShardMessage::ClockReply(70_000, 1 << 50),
        ShardMessage::ClockJumped,
        ShardMessage::Line(line),
        ShardMessage::Proxied(Box::new(Proxied::FromPeer(
            world,
            Box::new(sighting),
            to_registry[0].clone(),
        ))),
        ShardMessage::Admin(Box::new(Admin::Removed(vec![(
            Holder { peer: id, session: 7, world },
            why,
        )]))),
        ShardMessage::Admin(Box::new(Admin::Kick(world, kick))),
    ];
    let to_tracker =
        to_tracker.into_iter().chain(to_registry.map(|it| ToTracker::Registry(Box::new(it))));
    let from_tracker =
        from_tracker.into_iter().chain(from_registry.map(|it| FromTracker::Registry(Box::new(it))));
    encoded(between_peers)
        .chain(encoded(to_tracker))
        .chain(encoded(from_tracker))
        .chain(encoded(between_shards))
        .collect()
}
