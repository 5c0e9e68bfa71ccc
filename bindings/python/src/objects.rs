//! A node's calls for shared objects.

use neighbourcast_node::{ObjectId, PlayerId, Spawn, Update};
use pyo3::prelude::*;

use crate::{
    arguments::{Data, Given, Parsed, Seconds, Vector, access_of, invalid},
    errors,
    node::{Node, frame_time},
    values,
};

type Id = Parsed<ObjectId>;

#[pymethods]
impl Node {
    /// Makes a shared object, and gives its id. `Spawned` follows.
    ///
    /// All who spawn one `key` in a world get one object. The tracker keeps a `persistent` one
    /// while nobody is near, and with a key brings it back `respawn` seconds after it is taken.
    /// A `tied` one goes with this node, and a `locked` one cannot be claimed or taken.
    /// `access` is "anyone", "creator" or "referee", and its `editors` may change it too.
    #[pyo3(signature = (
        position, *, data=None, velocity=None, facing=None, key=None, persistent=false, tied=false,
        locked=false, respawn=None, access="anyone", editors=Vec::new()
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn spawn(
        &self,
        position: Vector,
        data: Option<Data>,
        velocity: Option<Vector>,
        facing: Option<[f64; 4]>,
        key: Option<String>,
        persistent: bool,
        tied: bool,
        locked: bool,
        respawn: Option<Seconds>,
        access: &str,
        editors: Vec<Parsed<PlayerId>>,
    ) -> PyResult<String> {
        let spawn = Spawn::at(position.0)
            .persistent(persistent)
            .tied(tied)
            .locked(locked)
            .access(access_of(access)?)
            .editors(editors.into_iter().map(|it| it.0))
            .given(data.map(|data| data.0), Spawn::data)
            .given(velocity.map(|velocity| velocity.0), Spawn::velocity)
            .given(facing, Spawn::facing)
            .given(key, Spawn::key)
            .given(respawn.map(|after| after.0), Spawn::respawn);
        self.0.spawn(spawn).map(|id| id.to_string()).map_err(errors::of_object)
    }

    /// Changes an object that this node owns, as often as every frame. What is left out stays.
    ///
    /// With `teleport=True`, others never see it slide to the `position`.
    #[pyo3(signature = (
        object, *, position=None, teleport=false, velocity=None, facing=None, pose=None, data=None,
        locked=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn update(
        &self,
        object: Id,
        position: Option<Vector>,
        teleport: bool,
        velocity: Option<Vector>,
        facing: Option<[f64; 4]>,
        pose: Option<String>,
        data: Option<Data>,
        locked: Option<bool>,
    ) -> PyResult<()> {
        let update = match (position, teleport) {
            (Some(to), true) => Update::new().teleport(to.0),
            (Some(to), false) => Update::new().position(to.0),
            (None, true) => return Err(invalid("a teleport needs a position")),
            (None, false) => Update::new(),
        };
        let update = update
            .given(velocity.map(|velocity| velocity.0), Update::velocity)
            .given(facing, Update::facing)
            .given(pose, Update::pose)
            .given(data.map(|data| data.0), Update::data)
            .given(locked, Update::locked);
        self.0.update(object.0, update).map_err(errors::of_object)
    }

    /// Removes an object that this node owns.
    fn despawn(&self, object: Id) -> PyResult<()> {
        self.0.despawn(object.0).map_err(errors::of_object)
    }

    /// Asks to own an object in sight. `Claimed` follows. Of those who ask at once, one wins.
    ///
    /// A referee's claim with `force=True` wins whatever the owner has done.
    #[pyo3(signature = (object, *, force=false))]
    fn claim(&self, object: Id, force: bool) -> PyResult<()> {
        if force { self.0.force_claim(object.0) } else { self.0.claim(object.0) }
            .map_err(errors::of_object)
    }

    /// Asks to remove an object in sight. `Taken` follows. Of all who ask, one wins its data.
    fn take(&self, object: Id) -> PyResult<()> {
        self.0.take(object.0).map_err(errors::of_object)
    }

    /// Hands an object that this node owns to another peer near it. `Released` follows.
    fn release(&self, object: Id) -> PyResult<()> {
        self.0.release(object.0).map_err(errors::of_object)
    }

    /// Sends to whoever owns an object in sight, who gets an `ObjectMessage`. Gives its id.
    fn send_to_object(&self, object: Id, data: Data) -> PyResult<u64> {
        self.0.send_to_object(object.0, data.0).map(|id| id.0).map_err(errors::of_object)
    }

    /// The objects in sight and this node's own, as they are to be drawn `ahead` seconds from now.
    #[pyo3(signature = (ahead=0.0))]
    fn objects<'py>(&self, py: Python<'py>, ahead: f64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.0.objects_at(frame_time(ahead)?).iter().map(|it| values::object(py, it)).collect()
    }

    /// One of `objects`, or `None`.
    fn object<'py>(&self, py: Python<'py>, object: Id) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.object(object.0).map(|it| values::object(py, &it)).transpose()
    }
}
