//! The fields of one JSON object, each read as what it must be or refused by name.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use neighbourcast_node::{Access, PeerId, PlayerId, Point, Position, Velocity};
use neighbourcast_shared::record::MAX_TAG;
use serde_json::{Map, Value};

/// The most entries in a list.
const MAX_ITEMS: usize = 1024;
/// The most characters of the user's text to quote in an error.
const MAX_QUOTE: usize = 40;

const EITHER_DATA: &str = "give either \"data\" or \"base64\"";

/// The fields of an object that have not been read yet.
pub struct Fields(Map<String, Value>);

pub type Parsed<T> = Result<T, String>;

impl Fields {
    /// A field that is left over is an error: a misspelt `radius` must not widen a cast.
    pub fn read<T>(
        json: Value,
        what: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let Value::Object(map) = json else { return Err(format!("{what} must be a JSON object")) };
        let mut fields = Self(map);
        let value = read(&mut fields)?;
        fields
            .0
            .keys()
            .next()
            .map_or(Ok(value), |name| Err(format!("unknown field {}", quote(name))))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| !value.is_null())
    }

    pub fn optional<T>(
        &mut self,
        name: &str,
        convert: fn(Value) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let value = self.0.remove(name).filter(|value| !value.is_null());
        value.map(convert).transpose().map_err(|rule| format!("\"{name}\" must be {rule}"))
    }

    pub fn required<T>(&mut self, name: &str, convert: fn(Value) -> Parsed<T>) -> Parsed<T> {
        self.optional(name, convert)?.ok_or_else(|| format!("\"{name}\" is missing"))
    }

    pub fn list<T>(&mut self, name: &str, read: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.optional(name, items)?.unwrap_or_default().into_iter();
        let read = |item| Self::read(item, "each entry", read);
        items.map(read).collect::<Parsed<_>>().map_err(|error| format!("in \"{name}\": {error}"))
    }

    pub fn flag(&mut self, name: &str) -> Parsed<bool> {
        Ok(self.optional(name, boolean)?.unwrap_or(false))
    }

    pub fn position(&mut self) -> Parsed<Position> {
        let (x, y) = (self.required("x", number)?, self.required("y", number)?);
        Ok(Position { x, y, z: self.optional("z", number)?.unwrap_or_default() })
    }

    pub fn velocity(&mut self) -> Parsed<Option<Velocity>> {
        let [vx, vy, vz] = ["vx", "vy", "vz"].map(|name| self.optional(name, number));
        let parts = [vx?, vy?, vz?];
        let [x, y, z] = parts.map(Option::unwrap_or_default);
        Ok((parts != [None; 3]).then_some(Velocity { x, y, z }))
    }

    pub fn optional_data(&mut self) -> Parsed<Option<Vec<u8>>> {
        match (self.optional("data", text)?, self.optional("base64", base64)?) {
            (Some(_), Some(_)) => Err(EITHER_DATA.into()),
            (text, bytes) => Ok(text.map(Into::into).or(bytes)),
        }
    }

    pub fn data(&mut self) -> Parsed<Vec<u8>> {
        self.optional_data()?.ok_or(EITHER_DATA.into())
    }
}

pub fn number(value: Value) -> Parsed<f64> {
    let number = value.as_f64().filter(|&number| Point::new(number, 0.0).is_valid());
    number.ok_or("a number of at most 1e15 in size".into())
}

pub fn quaternion(value: Value) -> Parsed<[f64; 4]> {
    serde_json::from_value(value).map_err(|_| "a list of four numbers: x, y, z and w".into())
}

pub fn seconds(value: Value) -> Parsed<Duration> {
    let seconds = value.as_f64().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("from 0 to 3600 seconds".into())
}

pub fn any_seconds(value: Value) -> Parsed<Duration> {
    value
        .as_f64()
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("0 seconds or more".into())
}

pub fn version(value: Value) -> Parsed<u64> {
    let whole = || value.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64);
    value.as_u64().or_else(whole).ok_or("a whole number, 0 or more".into())
}

pub fn access(value: Value) -> Parsed<Access> {
    serde_json::from_value(value).map_err(|_| "\"anyone\", \"creator\" or \"referee\"".into())
}

pub fn player(value: Value) -> Parsed<PlayerId> {
    value
        .as_str()
        .and_then(|text| text.parse().ok())
        .ok_or("a player: a string of 32 hexadecimal digits".into())
}

pub fn players(value: Value) -> Parsed<Vec<PlayerId>> {
    let all = items(value).ok().and_then(|all| all.into_iter().map(|it| player(it).ok()).collect());
    all.ok_or("a list of players, each a string of 32 hexadecimal digits".into())
}

/// A builder with a value set, if there is one.
pub fn with<B, T>(builder: B, value: Option<T>, set: fn(B, T) -> B) -> B {
    value.into_iter().fold(builder, set)
}

pub fn priority(value: Value) -> Parsed<i8> {
    let named = [("low", -1), ("normal", 0), ("high", 1)].into_iter().find(|it| value == it.0);
    let priority = named.map(|it| it.1).or_else(|| value.as_i64()?.try_into().ok());
    priority.ok_or("a whole number from -128 to 127, or \"low\", \"normal\" or \"high\"".into())
}

pub fn boolean(value: Value) -> Parsed<bool> {
    value.as_bool().ok_or("true or false".into())
}

pub fn text(value: Value) -> Parsed<String> {
    value.as_str().map(Into::into).ok_or("a string".into())
}

pub fn base64(value: Value) -> Parsed<Vec<u8>> {
    BASE64_STANDARD.decode(text(value)?).map_err(|_| "standard Base64, with padding".into())
}

pub fn peer(value: Value) -> Parsed<PeerId> {
    let id = value.as_str().and_then(|text| text.parse().ok());
    id.ok_or("a peer's id: a string of 32 hexadecimal digits".into())
}

pub fn items(value: Value) -> Parsed<Vec<Value>> {
    match value {
        Value::Array(items) if items.len() <= MAX_ITEMS => Ok(items),
        _ => Err(format!("a list of at most {MAX_ITEMS} objects")),
    }
}

pub fn short_tag(value: Value) -> Parsed<Value> {
    let short = value.to_string().len() <= MAX_TAG;
    short.then_some(value).ok_or(format!("at most {MAX_TAG} bytes of JSON"))
}

pub fn quote(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(MAX_QUOTE)))
}
