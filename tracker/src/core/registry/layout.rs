//! The keys and values that every store keeps. A store itself knows only bytes.

use bytes::Bytes;
use neighbourcast_shared::{
    appearance::Appearance,
    id::{PlayerId, WorldId},
    motion::Course,
    object::ObjectId,
    wire::{from_bytes, to_bytes},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{entry::Entry, format_1};

/// The format of a store's header and of its values, which start with it.
pub const FORMAT: u8 = 2;

/// One kind of row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    /// Each object, whole.
    Objects,
    /// Where objects have moved to since. Apart from their data, it is small to write.
    Motion,
    /// Answers that have not been read.
    Answers,
    /// Who changed which object.
    History,
    /// The names of worlds that have objects.
    Worlds,
    /// Records.
    Records,
    /// How much of its quota each player has used.
    Usage,
    /// Bans, in a database.
    Bans,
}

impl Section {
    /// Those that the registry reads whole when it opens. It reads the rest when they are needed.
    pub const IN_MEMORY: [Self; 5] =
        [Self::Objects, Self::Motion, Self::Answers, Self::History, Self::Worlds];

    /// What the stores call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Objects => "objects",
            Self::Motion => "motion",
            Self::Answers => "answers",
            Self::History => "history",
            Self::Worlds => "worlds",
            Self::Records => "data",
            Self::Usage => "usage",
            Self::Bans => "bans",
        }
    }
}

/// Names one row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub Section, pub Vec<u8>);

/// A row to write, or without a value to delete.
pub type Row = (Key, Option<Bytes>);

/// Whom a record belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordOwner {
    /// A player.
    Player(PlayerId),
    /// A world.
    World(WorldId),
}

/// The bytes of a record's key before its name. A multiple of 3 stays a prefix in Base64.
const OWNER_BYTES: usize = 18;

impl Key {
    /// The row of an object, in the section for objects or for their motion.
    pub fn object(section: Section, world: WorldId, id: ObjectId) -> Self {
        Self(section, [&world.0[..], &<[u8; 16]>::from(id)].concat())
    }

    /// The row of a record. With an empty name it is the prefix of all that this owner has.
    pub fn record(owner: RecordOwner, name: &str) -> Self {
        let mut bytes = match owner {
            RecordOwner::Player(player) => [&b"p"[..], &<[u8; 16]>::from(player)].concat(),
            RecordOwner::World(world) => [&b"w"[..], &world.0].concat(),
        };
        bytes.resize(OWNER_BYTES, 0);
        bytes.extend(name.as_bytes());
        Self(Section::Records, bytes)
    }

    pub(super) fn usage(player: PlayerId) -> Self {
        Self(Section::Usage, <[u8; 16]>::from(player).into())
    }

    /// The row with the highest version of any removed record of this record's owner.
    pub(super) fn highest_removed(&self) -> Self {
        Self(Section::Usage, self.1[..OWNER_BYTES].into())
    }
}

/// Undoes [`Key::object`].
pub fn object_of(key: &[u8]) -> Option<(WorldId, ObjectId)> {
    let (world, id) = key.split_first_chunk()?;
    Some((WorldId(*world), <[u8; 16]>::try_from(id).ok()?.into()))
}

/// Undoes [`Key::record`].
pub fn record_of(key: &[u8]) -> Option<(RecordOwner, &str)> {
    let (owner, name) = key.split_first_chunk::<OWNER_BYTES>()?;
    let owner = match owner[0] {
        b'p' => RecordOwner::Player((*owner[1..].first_chunk::<16>()?).into()),
        _ => RecordOwner::World(WorldId(*owner[1..].first_chunk()?)),
    };
    Some((owner, str::from_utf8(name).ok()?))
}

/// Where an object has moved to. It holds only for the epoch and the version that it names.
#[derive(Serialize, Deserialize)]
pub(super) struct Motion {
    pub epoch: u64,
    pub version: u64,
    pub course: Course,
    pub appearance: Appearance,
}

/// A value as it is stored.
pub fn encode(value: &impl Serialize) -> Bytes {
    to_bytes(&(FORMAT, value))
}

/// Undoes [`encode`].
pub fn decode<T: DeserializeOwned>(value: &[u8]) -> Option<T> {
    from_bytes(value.strip_prefix(&[FORMAT])?).ok()
}

/// An object in either format. One of format 1 starts with 0 or 1, for whether it has a key.
pub fn decode_object(value: &[u8]) -> Option<Entry> {
    let entry =
        decode(value).or_else(|| from_bytes::<format_1::Record>(value).ok().map(Into::into));
    entry.filter(|it: &Entry| it.state.course.is_valid())
}

#[cfg(test)]
mod tests {
    use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
    use neighbourcast_shared::{
        geometry::Vec3,
        id::PeerId,
        object::{Access, SessionId, State, Traits},
    };

    use super::{
        super::{StoredRecord, Tenure},
        *,
    };

    fn door() -> Entry {
        let course = Course::new(Vec3::new(1.0, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0));
        let key = Some("door".into());
        Entry {
            traits: Traits { key, persistent: true, respawn_ms: Some(9), ..Traits::default() },
            state: State {
                course,
                data: "open".into(),
                locked: true,
                version: 8,
                ..State::default()
            },
            origin: Some(Box::default()),
            due: Some(10),
            epoch: 13,
            state_epoch: 12,
            claim_epoch: 11,
            owner: Some(SessionId::new(PeerId::of_key(b"abc"), 7)),
            tenure: Tenure::Claimed,
            ..Entry::default()
        }
    }

    #[test]
    fn an_object_of_format_1_is_read_whole() {
        let lines = include_str!("../../store/format-1.golden").lines().skip(1);
        let [key, value] = &Vec::from_iter(lines.map(|it| BASE64.decode(it).unwrap()))[..] else {
            panic!("the file has a header, a key and a value");
        };
        assert_eq!(object_of(key), Some((WorldId::named("w"), ObjectId::of_key("door"))));
        assert_eq!(decode_object(value), Some(door()));
    }

    #[test]
    fn objects_and_records_keep_their_stored_form() {
        let player = PlayerId::of_key(PeerId::of_key(b"abc"));
        let mut entry = Entry { made_ms: 14, ..door() };
        entry.traits.creator = Some(player);
        entry.traits.access = Access::Creator;
        entry.traits.editors = vec![player];
        entry.traits.sight = 100.0;
        let record = StoredRecord { version: 3, data: "7 coins".into(), payer: Some(player) };
        let key = Key::record(RecordOwner::Player(player), "player/purse");
        let stored =
            [encode(&entry), key.1.clone().into(), encode(&record)].map(|it| BASE64.encode(it));
        let golden = include_str!("../../store/format-2.golden");
        assert!(stored.iter().eq(golden.lines()), "now:\n{}", stored.join("\n"));
        assert_eq!(decode_object(&encode(&entry)), Some(entry));
        assert_eq!(record_of(&key.1), Some((RecordOwner::Player(player), "player/purse")));
    }
}
