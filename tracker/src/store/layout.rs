//! The bytes that both stores keep: one header, and a key and a value for each record.

use bytes::Bytes;
use neighbourcast_shared::{
    id::WorldId,
    object::ObjectId,
    text::printable,
    wire::{from_bytes, to_bytes},
};
use serde::{Deserialize, Serialize};

use super::Row;
use crate::core::Record;

const FORMAT: u64 = 1;

/// It is JSON, so that any version can read which format the rest has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: u64,
    pub term: u32,
    /// Counts the term's writes to etcd, so that one which was held up cannot undo a later one.
    pub writes: u64,
    pub seed: [u8; 32],
}

impl Header {
    /// The header of the term after `last`.
    pub fn after(last: Option<Self>, least_term: u32, seed: [u8; 32]) -> Self {
        let term = last.map_or(0, |last| last.term.saturating_add(1)).max(least_term);
        Self { format: FORMAT, term, writes: 0, seed: last.map_or(seed, |last| last.seed) }
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(self).expect("a header is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |error: serde_json::Error| {
            format!("its header is damaged: {}", printable(&error.to_string()))
        };
        let header: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        match header["format"].as_u64() {
            Some(format) if format != FORMAT => {
                Err(format!("it has format {format}, and this version reads format {FORMAT}"))
            }
            _ => serde_json::from_value(header).map_err(damaged),
        }
    }
}

pub type Key = [u8; 24];

pub fn key(world: WorldId, id: ObjectId) -> Key {
    let mut key = [0; 24];
    key[..8].copy_from_slice(&world.0);
    key[8..].copy_from_slice(&<[u8; 16]>::from(id));
    key
}

pub fn value(record: &Record) -> Bytes {
    to_bytes(record)
}

pub fn row(key: &Key, value: &[u8]) -> Result<Row, String> {
    let world = WorldId(std::array::from_fn(|at| key[at]));
    let id = ObjectId::from(std::array::from_fn(|at| key[8 + at]));
    let record = from_bytes(value).ok().filter(|it: &Record| it.state.course.is_valid());
    Ok((world, id, record.ok_or_else(|| format!("the record of the object {id} is damaged"))?))
}

#[cfg(test)]
mod tests {
    use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
    use neighbourcast_shared::{
        geometry::Vec3,
        id::PeerId,
        motion::Course,
        object::{Holder, State, Traits},
    };

    use super::*;
    use crate::core::{RequestId, Tenure};

    #[test]
    fn a_record_and_the_header_keep_their_stored_form() {
        let holder = Holder::new(PeerId::of_key(b"abc"), 7);
        let course = Course::new(Vec3::new(1.0, 2.0, 3.0), Vec3::new(4.0, 5.0, 6.0));
        let state =
            State { course, data: "open".into(), locked: true, version: 8, ..State::default() };
        let record = Record {
            traits: Traits {
                key: Some("door".into()),
                persistent: true,
                tied: false,
                respawn_ms: Some(9),
            },
            origin: Some(Box::default()),
            state,
            is_removed: false,
            due: Some(10),
            epoch: 13,
            state_epoch: 12,
            claim_epoch: 11,
            owner: Some(holder),
            previous: None,
            tenure: Tenure::Claimed,
            spawned_by: None,
            won_by: Some(RequestId { holder, number: 14 }),
            checkpointed: None,
        };
        let (world, id, header) =
            (WorldId::named("w"), ObjectId::of_key("door"), Header::after(None, 5, [1; 32]));
        let stored =
            [header.encode(), BASE64.encode(key(world, id)), BASE64.encode(value(&record))];
        assert!(
            stored.iter().eq(include_str!("format-1.golden").lines()),
            "now:\n{}",
            stored.join("\n")
        );
        assert_eq!(row(&key(world, id), &value(&record)), Ok((world, id, record)));
        assert_eq!(Header::decode(stored[0].as_bytes()), Ok(header));
    }

    #[test]
    fn a_later_format_is_refused_by_name() {
        assert!(Header::decode(br#"{"format":2}"#).unwrap_err().starts_with("it has format 2"));
    }
}
