//! Godot's values and errors, to and from the node's. The node always has `y` as its height.

use std::{fmt::Display, net::SocketAddr, path::PathBuf, str::FromStr, time::Duration};

use godot::{classes::Engine, global::Error, prelude::*};
use neighbourcast_node::{InputError, ObjectError, ObjectRefusal, PlayerId, Position, SendError};

/// Why a call was refused.
pub struct Fault {
    pub code: Error,
    pub text: String,
}

impl Fault {
    pub fn new(code: Error, text: impl Display) -> Self {
        Self { code, text: text.to_string() }
    }

    pub fn invalid(text: impl Display) -> Self {
        Self::new(Error::ERR_INVALID_PARAMETER, text)
    }

    fn wrong_type(what: &str, expected: &str, value: &Variant) -> Self {
        Self::invalid(format!("{what} must be {expected}, not {value:?}"))
    }
}

impl From<InputError> for Fault {
    fn from(error: InputError) -> Self {
        Self::invalid(error)
    }
}

impl From<SendError> for Fault {
    fn from(error: SendError) -> Self {
        let code = match error {
            SendError::Input(_) => Error::ERR_INVALID_PARAMETER,
            SendError::UnknownPeer(_) => Error::ERR_DOES_NOT_EXIST,
            SendError::Full => Error::ERR_BUSY,
            _ => Error::ERR_UNAVAILABLE,
        };
        Self::new(code, error)
    }
}

impl From<ObjectError> for Fault {
    fn from(error: ObjectError) -> Self {
        let code = match error {
            ObjectError::Input(_) => Error::ERR_INVALID_PARAMETER,
            ObjectError::NotOwner(_) | ObjectError::Refused(ObjectRefusal::Denied) => {
                Error::ERR_UNAUTHORIZED
            }
            ObjectError::Unknown(_) => Error::ERR_DOES_NOT_EXIST,
            ObjectError::Full => Error::ERR_BUSY,
            _ => Error::ERR_UNAVAILABLE,
        };
        Self::new(code, error)
    }
}

pub fn text(value: impl Display) -> GString {
    GString::from(&value.to_string())
}

pub fn vector(Position { x, y, z }: Position) -> Vector3 {
    Vector3::new(x as real, y as real, z as real)
}

/// A `Vector2` lies on the ground, so that 2D and 3D games can share a world.
pub fn position(what: &str, value: &Variant) -> Result<Position, Fault> {
    let flat = |it: Vector2| Vector3::new(it.x, 0.0, it.y);
    let given = value.try_to::<Vector3>().or_else(|_| value.try_to().map(flat));
    let given = given.map_err(|_| Fault::wrong_type(what, "a Vector2 or a Vector3", value))?;
    Ok(given.to_array().map(f64::from).into())
}

/// An angle in 2D turns `x` towards the ground's second axis, which is clockwise about 3D's `y`.
pub fn facing(value: &Variant) -> Result<[f64; 4], Fault> {
    if let Ok(Quaternion { x, y, z, w }) = value.try_to() {
        return Ok([x, y, z, w].map(f64::from));
    }
    let refusal = |_| Fault::wrong_type("a facing", "a Quaternion or an angle", value);
    let half = number("", value).map_err(refusal)? / 2.0;
    Ok([0.0, -half.sin(), 0.0, half.cos()])
}

/// The inverse of [`facing`], for where a rotation takes the `x` axis on the ground.
pub fn angle([x, y, z, w]: [f64; 4]) -> f64 {
    (2.0 * (x * z - w * y)).atan2(1.0 - 2.0 * (y * y + z * z))
}

pub fn number(what: &str, value: &Variant) -> Result<f64, Fault> {
    let number = value.try_to().or_else(|_| value.try_to::<i64>().map(|it| it as f64));
    number.map_err(|_| Fault::wrong_type(what, "a number", value))
}

pub fn flag(what: &str, value: &Variant) -> Result<bool, Fault> {
    value.try_to().map_err(|_| Fault::wrong_type(what, "true or false", value))
}

pub fn string(what: &str, value: &Variant) -> Result<String, Fault> {
    match value.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => Ok(value.to_string()),
        _ => Err(Fault::wrong_type(what, "a String", value)),
    }
}

pub fn bytes(value: &Variant) -> Result<Vec<u8>, Fault> {
    // `try_to` would turn a value of any other type into an empty array.
    if value.get_type() == VariantType::PACKED_BYTE_ARRAY {
        return Ok(value.to::<PackedByteArray>().to_vec());
    }
    let bytes = string("", value).map(String::into_bytes);
    bytes.map_err(|_| Fault::wrong_type("data", "a String or a PackedByteArray", value))
}

pub fn seconds(what: &str, seconds: f64) -> Result<Duration, Fault> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| Fault::invalid(format!("{what} must be 0 seconds or more, not {seconds}")))
}

pub fn id<T: FromStr<Err: Display>>(id: &GString) -> Result<T, Fault> {
    id.to_string().parse().map_err(|error| Fault::invalid(format!("\"{id}\": {error}")))
}

pub fn word<T: FromStr<Err: Display>>(what: &str, value: &Variant) -> Result<T, Fault> {
    id(&text(string(what, value)?))
}

pub fn players(value: &Variant) -> Result<Vec<PlayerId>, Fault> {
    let list =
        value.try_to::<AnyArray>().map_err(|_| Fault::wrong_type("editors", "an Array", value))?;
    list.iter_shared().map(|it| word("an editor", &it)).collect()
}

pub fn dictionary(what: &str, value: &Variant) -> Result<AnyDictionary, Fault> {
    value.try_to().map_err(|_| Fault::wrong_type(what, "a Dictionary", value))
}

/// A port alone means every address.
pub fn address(what: &str, value: &GString) -> Result<SocketAddr, Fault> {
    let given = value.to_string();
    let refusal = |_| Fault::invalid(format!("{what} must be PORT or IP:PORT, not {given:?}"));
    given.parse().or_else(|_| format!("[::]:{given}").parse()).map_err(refusal)
}

/// Resolves `user://` and `res://`. An empty path is none.
pub fn path(value: &GString) -> Option<PathBuf> {
    let settings = Engine::singleton().get_singleton("ProjectSettings");
    let path =
        settings.filter(|_| !value.is_empty())?.call("globalize_path", &[value.to_variant()]);
    Some(path.to_string().into())
}
