"""What a node gives. Each value is a copy from the moment of reading. Times are in seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

# The fields of each class are in the order in which src/values.rs gives them.

Quaternion: TypeAlias = tuple[float, float, float, float]
Access: TypeAlias = Literal["anyone", "creator", "referee"]


class Vector(NamedTuple):
    """A place, or a velocity in units a second. A node also takes any two or three numbers."""

    x: float
    y: float
    z: float = 0.0


class Area(NamedTuple):
    """A disc on the ground, if the centre has two numbers, or a sphere, if it has three."""

    centre: Sequence[float]
    radius: float


@dataclass(frozen=True, slots=True)
class Interpolated:
    """A peer or an object as it truly was `delay` seconds ago, which is the thing to draw."""

    position: Vector
    velocity: Vector
    facing: Quaternion
    pose: str
    delay: float


@dataclass(frozen=True, slots=True)
class Neighbour:
    """A peer in sight."""

    id: str
    name: str
    """The name that it chose, which need not be unique and may hold any character."""
    position: Vector
    """The best estimate of where it is now. It jumps when news corrects it."""
    smoothed: Vector
    """The position, with corrections spread over 0.2 s."""
    interpolated: Interpolated
    velocity: Vector
    facing: Quaternion
    pose: str
    sight: float
    presence: float
    delay: float
    """Half the round trip to it."""
    teleports: int
    """Changes whenever it teleports or snaps."""
    relayed: bool
    """Whether its traffic passes through the tracker."""
    state: bytes | None
    player: str
    """The player behind it, which is the same each time that it joins."""


@dataclass(frozen=True, slots=True)
class Object:
    """A shared object that is in sight, or that this node owns."""

    id: str
    owner: str
    is_mine: bool
    position: Vector
    interpolated: Interpolated
    velocity: Vector
    facing: Quaternion
    pose: str
    teleports: int
    data: bytes
    persistent: bool
    tied: bool
    locked: bool
    version: int
    """Rises with each change of its data or its lock."""
    creator: str | None
    access: Access
    editors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class World:
    """A listed world."""

    name: str
    peers: int
    has_password: bool


@dataclass(frozen=True, slots=True)
class Stats:
    """A node's counters and the sizes of its tables."""

    population: int
    """The peers in this world, as the tracker last said."""
    contacts: int
    links: int
    listed: int
    events: int
    """Unread events."""
    waiting_bytes: int
    """Bytes of reliable messages that are not yet acknowledged."""
    malformed: int
    over_limit: int
    bytes_sent: int
    bytes_received: int
    casts_dropped: int
    upload_limit: int | None
    """The bytes a second that it keeps to now, for its budget or because it is overloaded."""
