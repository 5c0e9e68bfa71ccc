//! Ways to break the protocol from outside the cores, to show that the checks can fail.

use neighbourcast_node::Event;
use neighbourcast_shared::{
    motion::Interest,
    wire::{
        Data, Message,
        registry::{Fate, FromRegistry, Petition, Request},
    },
};
use neighbourcast_sim_harness::{
    net::{Node, Sent, Tap},
    world::World,
};
use neighbourcast_tracker::core::ZoneMap;

use super::{Climate, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    /// The tracker never orders a repair.
    NoRepairs,
    /// Nobody is introduced to anybody, so only repairs make links.
    NoIntroductions,
    /// A message that is sent again gets a new number, and some acknowledgements are lost.
    RenumberedResends,
    /// Statuses place their authors nearer to the middle of the world than they are.
    WrongPositions,
    /// One shard takes a map that was never committed.
    NoCompareAndSwap,
    /// The game is not told that a peer left.
    LostLeft,
    /// Those who lose a race for an object are told that they won.
    NoLosers,
    /// Every grant names the same epoch.
    OneEpoch,
    /// A spawn is confirmed, though the registry never had it.
    UnrecordedSpawns,
    /// Nobody is told that an object has been removed.
    NoRemovals,
    /// The tracker takes a line for a large group, and passes it to nobody.
    LostLines,
}

impl Sabotage {
    /// Each, with what the check that catches it says.
    pub const ALL: [(Self, &str); 11] = [
        (Self::NoRepairs, "the overlay is in pieces"),
        (Self::NoIntroductions, "does not show"),
        (Self::RenumberedResends, "a repeat or out of order"),
        (Self::WrongPositions, "shows a ghost"),
        (Self::NoCompareAndSwap, "two owners"),
        (Self::LostLeft, "out of turn"),
        (Self::NoLosers, "two winners"),
        (Self::OneEpoch, "two owners in epoch"),
        (Self::UnrecordedSpawns, "is lost"),
        (Self::NoRemovals, "back from the dead"),
        (Self::LostLines, "is lost unreported"),
    ];

    pub fn kind(self) -> Kind {
        match self {
            Self::NoLosers | Self::OneEpoch | Self::UnrecordedSpawns | Self::NoRemovals => {
                Kind::Objects
            }
            Self::LostLines => Kind::Loaded,
            _ => Kind::Plain,
        }
    }

    pub fn tap(self, climate: &Climate) -> Tap {
        let (middle, mut serial) = (climate.shard.world.centre(), 0);
        let interest = Interest::new(climate.sight as f32, 0.0);
        let shards = climate.shards;
        Box::new(move |sent: &mut Sent| {
            let mut message = Message::decode(&sent.bytes).unwrap();
            serial += 1;
            if let (Self::WrongPositions, Message::Brief(brief, _)) = (self, &message) {
                message = Message::Status(brief.expand(interest));
            }
            match (self, &mut message) {
                (Self::NoRepairs, Message::Connect(_))
                | (Self::NoIntroductions, Message::Introductions(_) | Message::Hints(_)) => {
                    return false;
                }
                (Self::LostLines, Message::Line(..)) => return sent.from.index() >= shards,
                (Self::RenumberedResends, Message::Data(Data::ReliableAck(_))) => {
                    return serial % 2 == 0;
                }
                (
                    Self::RenumberedResends,
                    Message::Stamped(Data::Reliable { seq, after, .. }, ..),
                ) => {
                    (*seq, *after) = (serial, 0);
                }
                (Self::WrongPositions, Message::Status(update)) => {
                    let course = &mut update.status.mover.course;
                    course.position = (middle + (course.ground() - middle) * 0.3).into();
                }
                (_, Message::FromRegistry(told, _)) => match (self, &mut **told) {
                    (Self::NoLosers, FromRegistry::Answer(_, outcome @ Err(_))) => {
                        *outcome = Ok(Default::default())
                    }
                    (Self::OneEpoch, FromRegistry::Granted(it)) => it.grant.epoch = u64::MAX / 2,
                    (Self::NoRemovals, FromRegistry::Ended(.., Fate::Removed)) => return false,
                    _ => {}
                },
                (Self::UnrecordedSpawns, Message::ToRegistry(asked, _)) => {
                    if let Petition::Request(_, request) = &mut asked.body
                        && let Request::Spawn(id, _) = *request
                    {
                        *request = Request::Despawn(id);
                    }
                }
                _ => {}
            }
            sent.bytes = message.encode();
            true
        })
    }

    pub fn hides(self, event: &Event) -> bool {
        self == Self::LostLeft && matches!(event, Event::Left { .. })
    }

    pub fn meddle(self, world: &mut World) {
        let Some(map) = world.map().filter(|_| self == Self::NoCompareAndSwap) else { return };
        let mut forged = serde_json::to_value(map).unwrap();
        forged["epoch"] = (map.epoch() + 1).into();
        let forged: ZoneMap = serde_json::from_value(forged).unwrap();
        if world.shards().count() > 1 && world.is_running(Node(1)) {
            let _ = world.shard(Node(1), |shard, now| shard.set_map(now, forged));
        }
    }
}
