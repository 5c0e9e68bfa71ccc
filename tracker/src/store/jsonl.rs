//! Persistent objects as JSON Lines, for backups, for moving between stores, and for making levels.

use std::io::{self, Write};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use neighbourcast_shared::{
    appearance::{Facing, MAX_POSE, Pose},
    geometry::Vec3,
    id::{PeerId, WorldId},
    motion::Course,
    object::{Holder, MAX_OBJECT_DATA, MAX_OBJECT_KEY, MAX_WORLD_OBJECTS, ObjectId, State, Traits},
    table::Table,
    text::printable,
    wire::registry::MAX_RESPAWN_MS,
};
use serde::{Deserialize, Serialize};

use super::Row;
use crate::core::{Record, RequestId};

const FORMAT: u64 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One object, or in `origin` how it was spawned. A field with its default is left out.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Line {
    #[serde(skip_serializing_if = "is_default")]
    format: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    world: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    world_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    object: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    key: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
    z: f64,
    #[serde(skip_serializing_if = "is_default")]
    facing: Option<[f64; 4]>,
    #[serde(skip_serializing_if = "is_default")]
    pose: String,
    #[serde(skip_serializing_if = "is_default")]
    data: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    base64: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    taken: bool,
    #[serde(skip_serializing_if = "is_default")]
    respawn_ms: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    respawns_at_ms: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    origin: Option<Box<Line>>,
}

fn unless(is_valid: bool, cause: impl Into<String>) -> Result<(), String> {
    if is_valid { Ok(()) } else { Err(cause.into()) }
}

impl Line {
    fn of_state(State { course, appearance, data, .. }: &State) -> Self {
        let (at, text) = (course.position, str::from_utf8(data).ok());
        Self {
            x: Some(at.x),
            y: Some(at.y),
            z: at.z,
            facing: (!is_default(&appearance.facing)).then(|| appearance.facing.quaternion()),
            pose: appearance.pose.to_string(),
            data: text.filter(|text| !text.is_empty()).map(Into::into),
            base64: text.is_none().then(|| BASE64.encode(data)),
            ..Self::default()
        }
    }

    fn of((world, id, record): Row) -> Self {
        Self {
            format: Some(FORMAT),
            world_id: Some(world.to_string()),
            object: Some(id.to_string()),
            key: record.traits.key,
            taken: record.is_removed,
            respawn_ms: record.traits.respawn_ms,
            respawns_at_ms: record.due,
            origin: record.origin.map(|origin| Box::new(Self::of_state(&origin))),
            ..Self::of_state(&record.state)
        }
    }

    fn state(&self) -> Result<State, String> {
        let (x, y) = self.x.zip(self.y).ok_or("\"x\" and \"y\" are needed")?;
        let mut state =
            State { course: Course::new(Vec3::new(x, y, self.z), Vec3::ZERO), ..State::default() };
        unless(state.course.is_valid(), "a coordinate is larger than 1e15")?;
        state.appearance.facing = (self.facing.map_or(Some(Facing::default()), Facing::new))
            .ok_or("\"facing\" must not be all zeros")?;
        state.appearance.pose = Pose::new(&self.pose)
            .ok_or_else(|| format!("\"pose\" is longer than {MAX_POSE} bytes"))?;
        state.data = match (&self.data, &self.base64) {
            (text, None) => text.clone().unwrap_or_default().into(),
            (None, Some(text)) => {
                BASE64.decode(text).map_err(|_| "\"base64\" is not Base64")?.into()
            }
            _ => return Err("give either \"data\" or \"base64\"".into()),
        };
        unless(
            state.data.len() <= MAX_OBJECT_DATA,
            format!("the data is longer than {MAX_OBJECT_DATA} bytes"),
        )?;
        Ok(state)
    }

    fn world(&self) -> Result<WorldId, String> {
        match (&self.world, &self.world_id) {
            (name, None) => Ok(WorldId::named(name.as_deref().unwrap_or_default())),
            (None, Some(digits)) => {
                let number = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 16);
                Ok(WorldId(
                    number.ok_or("\"world_id\" must be 16 hexadecimal digits")?.to_be_bytes(),
                ))
            }
            _ => Err("give either \"world\" or \"world_id\"".into()),
        }
    }

    fn id(&self) -> Result<ObjectId, String> {
        let given = self.object.as_deref().map(str::parse).transpose();
        let given = given.map_err(|_| "\"object\" must be 32 hexadecimal digits")?;
        let id = self
            .key
            .as_deref()
            .map(ObjectId::of_key)
            .or(given)
            .ok_or("\"key\" or \"object\" is needed")?;
        unless(
            given.is_none_or(|given| given == id),
            "\"object\" is not the id of \"key\"; leave it out",
        )?;
        Ok(id)
    }

    fn row(self) -> Result<Row, String> {
        let (world, id, state) = (self.world()?, self.id()?, self.state()?);
        let Self { key, taken, respawn_ms, respawns_at_ms, origin, .. } = self;
        unless(
            key.as_ref().map_or(0, String::len) <= MAX_OBJECT_KEY,
            format!("\"key\" is longer than {MAX_OBJECT_KEY} bytes"),
        )?;
        unless(respawn_ms <= Some(MAX_RESPAWN_MS), "\"respawn_ms\" is more than ten years")?;
        unless(
            key.is_some() || !(taken || respawn_ms.is_some()),
            "only an object with a key can be taken, or respawn",
        )?;
        let origin = origin.map_or(Ok(state.clone()), |origin| origin.state())?;
        let nobody = RequestId { holder: Holder::new(PeerId::from([0; 16]), 0), number: 0 };
        let record = Record {
            traits: Traits { key, persistent: true, tied: false, respawn_ms },
            state,
            origin: respawn_ms.map(|_| Box::new(origin)),
            is_removed: taken,
            won_by: taken.then_some(nobody),
            due: respawn_ms.filter(|_| taken).map(|_| respawns_at_ms.unwrap_or(0)),
            ..Record::default()
        };
        Ok((world, id, record))
    }
}

/// Writes the persistent objects, with those that stay taken, and gives how many there were.
pub fn write(rows: Vec<Row>, out: impl Write) -> io::Result<usize> {
    let is_kept = |(.., it): &Row| it.traits.persistent && (!it.is_removed || it.stays_taken());
    let (mut out, mut count) = (io::BufWriter::new(out), 0);
    for row in rows.into_iter().filter(is_kept) {
        serde_json::to_writer(&mut out, &Line::of(row))?;
        out.write_all(b"\n")?;
        count += 1;
    }
    out.flush().map(|()| count)
}

fn parse(text: &str) -> Result<Row, String> {
    let explain = |error: serde_json::Error| {
        printable(&error.to_string().replace(" at line 1 column", " at column"))
    };
    let line = serde_json::from_str::<Line>(text);
    // A later format may have fields that this one does not, and must be refused by name.
    let declared = || serde_json::from_str::<serde_json::Value>(text).ok()?["format"].as_u64();
    match line.as_ref().map_or_else(|_| declared(), |line| line.format) {
        None | Some(FORMAT) => line.map_err(explain)?.row(),
        Some(format) => {
            Err(format!("it has format {format}, and this version reads format {FORMAT}"))
        }
    }
}

pub fn read(file: &[u8]) -> Result<Vec<Row>, String> {
    let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(file);
    let (mut rows, mut worlds) = (Vec::new(), Table::<WorldId, Table<ObjectId, usize>>::default());
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    for (line, number) in lines
        .map(|(it, number)| (it.trim().trim_matches(['\u{feff}', '\x1a']), number))
        .filter(|it| !it.0.is_empty())
    {
        let mut take = || {
            unless(
                !(line.contains('\0') || has_bad_bytes && line.contains('\u{fffd}')),
                "this is not text in UTF-8; save it as that",
            )?;
            let row = parse(line)?;
            let world = worlds.entry(row.0).or_default();
            if let Some(first) = world.insert(row.1, number) {
                return Err(format!("line {first} has the same object"));
            }
            rows.push(row);
            if world.len() > MAX_WORLD_OBJECTS {
                return Err(format!("a world can hold at most {MAX_WORLD_OBJECTS} objects"));
            }
            Ok(())
        };
        take().map_err(|cause: String| format!("line {number}: {cause}"))?;
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: &str = include_str!("format-1.jsonl");

    fn exported(file: &[u8]) -> String {
        let mut out = Vec::new();
        write(read(file).unwrap(), &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn an_export_survives_an_import_however_it_was_saved() {
        let marked = format!("\u{feff}\n{}\n\n", GOLDEN.replace('\n', " \r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in
            [GOLDEN.as_bytes(), marked.as_bytes(), &wide, GOLDEN.replace('\n', "\r").as_bytes()]
        {
            assert_eq!(exported(file), GOLDEN);
        }
    }

    #[test]
    fn a_line_written_by_hand_needs_only_a_key_and_a_place() {
        let rows = read(br#"{"world":"w","key":"door","x":1,"y":2}"#).unwrap();
        assert_eq!((rows[0].0, rows[0].1), (WorldId::named("w"), ObjectId::of_key("door")));
        assert!(rows[0].2.traits.persistent);
    }

    #[test]
    fn a_bad_line_is_named_with_its_cause() {
        let good = r#"{"key":"a","x":1,"y":2}"#;
        for (bad, cause) in [
            (good.into(), "line 1 has the same object"),
            (r#"{"format":2,"colour":1}"#.into(), "it has format 2"),
            (r#"{"key":"b","x":1}"#.into(), "\"x\" and \"y\""),
            (r#"{"key":"b","x":1,"y":1e99}"#.into(), "larger than 1e15"),
            (r#"{"x":1,"y":2}"#.into(), "\"key\" or \"object\""),
            (r#"{"key":"b","x":1,"y":2,"dta":""}"#.into(), "unknown field `dta`"),
            (r#"{"key":"b","x":1,"y""#.into(), "EOF while parsing"),
            (format!(r#"{{"key":"b","x":1,"y":2,"data":"{}"}}"#, "d".repeat(769)), "768 bytes"),
        ] {
            let error = read(format!("{good}\n{bad}").as_bytes()).unwrap_err();
            assert!(error.starts_with("line 2: ") && error.contains(cause), "{error}");
        }
        assert!(read(b"{\"key\":\"caf\xe9\",\"x\":1,\"y\":2}").unwrap_err().contains("UTF-8"));
    }
}
