//! Python's values as the node takes them.

use std::{fmt::Display, str::FromStr, time::Duration};

use neighbourcast_node::{Access, Disc, Position, Sphere, Target};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    pybacked::PyBackedBytes,
    types::PyString,
};

type Any<'a, 'py> = Borrowed<'a, 'py, PyAny>;

pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn access_of(word: &str) -> PyResult<Access> {
    word.parse().map_err(invalid)
}

/// A place or a velocity, of two or three numbers.
pub struct Vector(pub Position);

impl FromPyObject<'_, '_> for Vector {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        match value.len()? {
            2 => Ok(Self(value.extract::<[f64; 2]>()?.into())),
            3 => Ok(Self(value.extract::<[f64; 3]>()?.into())),
            length => Err(invalid(format!("a vector has 2 or 3 numbers, not {length}"))),
        }
    }
}

/// A centre and a radius.
pub enum Area {
    Disc(Disc),
    Sphere(Sphere),
}

impl FromPyObject<'_, '_> for Area {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        let (centre, radius): (Bound<'_, PyAny>, f64) = value.extract()?;
        let Vector(at) = centre.extract()?;
        Ok(match centre.len()? {
            2 => Self::Disc(Disc { centre: at.into(), radius }),
            _ => Self::Sphere(Sphere::new(at, radius)),
        })
    }
}

/// A group's name, or an area.
pub struct Audience(pub Target);

impl FromPyObject<'_, '_> for Audience {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return Ok(Self(Target::Group(value.extract()?)));
        }
        Ok(Self(match value.extract()? {
            Area::Disc(disc) => Target::Area(disc),
            Area::Sphere(sphere) => Target::Sphere(sphere),
        }))
    }
}

/// Bytes, or text as UTF-8.
pub struct Data(pub Vec<u8>);

impl FromPyObject<'_, '_> for Data {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return Ok(Self(value.extract::<String>()?.into()));
        }
        match value.extract::<PyBackedBytes>() {
            Ok(bytes) => Ok(Self(bytes.to_vec())),
            Err(_) => {
                let kind = value.get_type().name()?;
                Err(PyTypeError::new_err(format!("expected bytes or str, not {kind}")))
            }
        }
    }
}

/// A span of time. Infinity is as long as can be.
pub struct Seconds(pub Duration);

impl FromPyObject<'_, '_> for Seconds {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        match value.extract::<f64>()? {
            seconds @ 0.0.. => {
                Ok(Self(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)))
            }
            seconds => Err(invalid(format!("a time must be 0 seconds or more, not {seconds}"))),
        }
    }
}

/// An id or an address, from its text.
pub struct Parsed<T>(pub T);

impl<T: FromStr<Err: Display>> FromPyObject<'_, '_> for Parsed<T> {
    type Error = PyErr;

    fn extract(value: Any<'_, '_>) -> PyResult<Self> {
        let text: String = value.extract()?;
        text.parse().map(Self).map_err(|error| invalid(format!("{text:?}: {error}")))
    }
}

/// Lets a builder take an argument that Python may leave out.
pub trait Given: Sized {
    fn given<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<Builder> Given for Builder {}
