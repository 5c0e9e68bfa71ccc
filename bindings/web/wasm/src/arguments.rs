//! Reads what a game passes. JavaScript lets it pass anything, so each value is checked and refused by name.

use std::{str::FromStr, time::Duration};

use js_sys::{Array, Object, Reflect};
use neighbourcast_node::{Access, Disc, PlayerId, Position, SendOptions, Sphere, Velocity};
use wasm_bindgen::prelude::*;

use crate::errors::{Error, Result};

// These can throw, as for a buffer that has been handed to a worker. Uncaught, that would leave the core borrowed for good.
#[wasm_bindgen(raw_module = "../src/data.js")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn bytesOf(data: &JsValue) -> std::result::Result<Option<Vec<u8>>, JsValue>;
    #[wasm_bindgen(catch)]
    fn numbersOf(vector: &JsValue) -> std::result::Result<Option<Vec<f64>>, JsValue>;
}

fn bytes_of(data: &JsValue) -> Option<Vec<u8>> {
    bytesOf(data).ok()?
}

fn numbers_of(vector: &JsValue) -> Option<Vec<f64>> {
    numbersOf(vector).ok()?
}

/// A kind of value: what it must be, in words, and how to read it.
pub struct Kind<T>(&'static str, fn(&JsValue) -> Option<T>);

pub const NUMBER: Kind<f64> = Kind("a number", JsValue::as_f64);
pub const BOOLEAN: Kind<bool> = Kind("true or false", JsValue::as_bool);
pub const TEXT: Kind<String> = Kind("a string", JsValue::as_string);
pub const DATA: Kind<Vec<u8>> = Kind("a string, an ArrayBuffer or a typed array", bytes_of);
pub const SECONDS: Kind<Duration> =
    Kind("0 seconds or more", |it| Duration::try_from_secs_f64(it.as_f64()?).ok());
pub const PLACE: Kind<Position> = Kind("[x, y], [x, y, z] or {x, y, z}", place);
pub const VELOCITY: Kind<Velocity> =
    Kind(PLACE.0, |it| place(it).map(|Position { x, y, z }| Velocity { x, y, z }));
pub const QUATERNION: Kind<[f64; 4]> =
    Kind("four numbers: x, y, z and w", |it| numbers_of(it)?.try_into().ok());
pub const ACCESS: Kind<Access> =
    Kind("anyone, creator or referee", |it| it.as_string()?.parse().ok());
pub const PLAYER: Kind<PlayerId> = Kind("a player's id", |it| it.as_string()?.parse().ok());
pub const PLAYERS: Kind<Vec<PlayerId>> = Kind("an array of players' ids", |it| {
    it.dyn_ref::<Array>()?.iter().map(|it| PLAYER.1(&it)).collect()
});
pub const VERSION: Kind<u64> = Kind("a whole number of 0 or more", |it| {
    it.as_f64().filter(|&it| it as u64 as f64 == it).map(|it| it as u64)
});
const PRIORITY: Kind<i8> = Kind("a whole number from -128 to 127", |it| {
    it.as_f64().filter(|&it| f64::from(it as i8) == it).map(|it| it as i8)
});

fn place(value: &JsValue) -> Option<Position> {
    match *numbers_of(value)? {
        [x, y] => Some((x, y).into()),
        [x, y, z] => Some((x, y, z).into()),
        _ => None,
    }
}

impl<T> Kind<T> {
    pub const fn new(rule: &'static str, read: fn(&JsValue) -> Option<T>) -> Self {
        Self(rule, read)
    }

    pub fn read(&self, name: &str, value: &JsValue) -> Result<T> {
        self.1(value).ok_or_else(|| Error::input(&format!("`{name}` must be {}", self.0)))
    }
}

/// A peer's or an object's id.
pub fn id<T: FromStr>(value: &JsValue) -> Result<T> {
    let id = value.as_string().and_then(|text| text.parse().ok());
    id.ok_or_else(|| Error::input("an id is a string of 32 hexadecimal digits"))
}

/// An object of options, which may be missing.
pub struct Options<'a>(Option<&'a Object>);

impl<'a> Options<'a> {
    /// Any other option than those `known` is an error: a misspelt `radius` must not widen a cast.
    pub fn of(value: &'a JsValue, known: &[&str]) -> Result<Self> {
        let options = Self::among_others(value)?;
        let names = options.0.map(Object::keys).into_iter().flat_map(Array::into_iter);
        match names.filter_map(|name| name.as_string()).find(|name| !known.contains(&name.as_str()))
        {
            Some(name) => {
                let known = known.join(", ");
                Err(Error::input(&format!("unknown option `{name:.40}`; there are {known}")))
            }
            None => Ok(options),
        }
    }

    pub fn among_others(value: &'a JsValue) -> Result<Self> {
        match value.is_object() {
            true => Ok(Self(Some(value.unchecked_ref()))),
            false if value.is_null_or_undefined() => Ok(Self(None)),
            false => Err(Error::input("the options must be an object")),
        }
    }

    pub fn raw(&self, name: &str) -> JsValue {
        self.0.and_then(|options| Reflect::get(options, &name.into()).ok()).unwrap_or_default()
    }

    pub fn get<T>(&self, name: &str, kind: Kind<T>) -> Result<Option<T>> {
        let value = Some(self.raw(name)).filter(|value| !value.is_null_or_undefined());
        value.map(|value| kind.read(name, &value)).transpose()
    }

    pub fn required<T>(&self, name: &str, kind: Kind<T>) -> Result<T> {
        kind.read(name, &self.raw(name))
    }

    /// Hands an option to a builder, if it is there.
    pub fn apply<B, T>(
        &self,
        builder: B,
        name: &str,
        kind: Kind<T>,
        set: fn(B, T) -> B,
    ) -> Result<B> {
        Ok(self.get(name, kind)?.into_iter().fold(builder, set))
    }

    pub fn sending(&self) -> Result<SendOptions> {
        let how = match self.get("reliable", BOOLEAN)? {
            Some(false) => SendOptions::unreliable(),
            _ => SendOptions::reliable(),
        };
        let how = self.apply(how, "priority", PRIORITY, SendOptions::priority)?;
        self.apply(how, "maxAge", SECONDS, SendOptions::max_age)
    }
}

pub enum Area {
    Disc(Disc),
    Sphere(Sphere),
}

pub fn area(value: &JsValue) -> Result<Area> {
    let options = Options::of(value, &["at", "radius"])?;
    let radius = options.required("radius", NUMBER)?;
    match numbers_of(&options.raw("at")).as_deref() {
        Some(&[x, y]) => Ok(Area::Disc(Disc::new(x, y, radius))),
        _ => Ok(Area::Sphere(Sphere::new(options.required("at", PLACE)?, radius))),
    }
}
