//! What the node gives, as instances of the classes in `values.py`.

use neighbourcast_node::{Interpolated, Neighbour, Object, Position, Stats, limits::BY_NAME};
use pyo3::{
    prelude::*,
    types::{IntoPyDict, PyDict, PyTuple},
};

pub type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// Calls a class of the package with its fields in order.
macro_rules! make {
    ($py:expr, $class:literal $(, $field:expr)* $(,)?) => {{
        use pyo3::{sync::PyOnceLock, types::{PyTuple, PyType}};
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let fields: Vec<Bound<'_, PyAny>> =
            vec![$(pyo3::IntoPyObjectExt::into_bound_py_any($field, $py)?),*];
        CLASS.import($py, "neighbourcast", $class)?.call1(PyTuple::new($py, fields)?)
    }};
}
pub(crate) use make;

pub fn vector(py: Python<'_>, Position { x, y, z }: Position) -> Made<'_> {
    make!(py, "Vector", x, y, z)
}

pub fn ids<'py>(py: Python<'py>, ids: &[impl ToString]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, ids.iter().map(ToString::to_string))
}

fn quaternion([x, y, z, w]: [f64; 4]) -> (f64, f64, f64, f64) {
    (x, y, z, w)
}

fn interpolated<'py>(py: Python<'py>, drawn: &Interpolated) -> Made<'py> {
    make!(
        py,
        "Interpolated",
        vector(py, drawn.position)?,
        vector(py, drawn.velocity)?,
        quaternion(drawn.facing),
        &*drawn.pose,
        drawn.delay.as_secs_f64(),
    )
}

pub fn neighbour<'py>(py: Python<'py>, peer: &Neighbour) -> Made<'py> {
    make!(
        py,
        "Neighbour",
        peer.id.to_string(),
        &*peer.name,
        vector(py, peer.position)?,
        vector(py, peer.smoothed)?,
        interpolated(py, &peer.interpolated)?,
        vector(py, peer.velocity)?,
        quaternion(peer.facing),
        &*peer.pose,
        peer.sight,
        peer.presence,
        peer.delay.as_secs_f64(),
        peer.teleports,
        peer.relayed,
        peer.state.as_deref(),
        peer.player.to_string(),
    )
}

pub fn object<'py>(py: Python<'py>, object: &Object) -> Made<'py> {
    make!(
        py,
        "Object",
        object.id.to_string(),
        object.owner.to_string(),
        object.is_mine,
        vector(py, object.position)?,
        interpolated(py, &object.interpolated)?,
        vector(py, object.velocity)?,
        quaternion(object.facing),
        &*object.pose,
        object.teleports,
        &*object.data,
        object.persistent,
        object.tied,
        object.locked,
        object.version,
        object.creator.map(|it| it.to_string()),
        object.access.as_str(),
        ids(py, &object.editors)?,
    )
}

pub fn stats(py: Python<'_>, stats: Stats) -> Made<'_> {
    make!(
        py,
        "Stats",
        stats.population,
        stats.contacts,
        stats.links,
        stats.listed,
        stats.events,
        stats.waiting_bytes,
        stats.malformed,
        stats.over_limit,
        stats.bytes_sent,
        stats.bytes_received,
        stats.casts_dropped,
        stats.upload_limit,
    )
}

/// By the names that `node --stdio` gives them.
pub fn limits(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    BY_NAME.iter().copied().into_py_dict(py)
}
