"""What happens to a node, as classes to use with `match` or `isinstance`. More may be added."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from .values import Area, Neighbour, Object, Vector, World

# The fields of each class are in the order in which src/events.rs gives them.

Refusal: TypeAlias = Literal[
    "gone",
    "contested",
    "locked",
    "too_far",
    "peer_full",
    "area_full",
    "world_full",
    "no_tracker",
    "denied",
    "changed",
    "quota",
    "unanswered",
]


@dataclass(frozen=True)
class Event:
    """The base of all events."""


class _WithData(Event):
    data: bytes

    @property
    def text(self) -> str:
        """The data as UTF-8, with U+FFFD in place of bytes that are not."""
        return self.data.decode(errors="replace")


@dataclass(frozen=True)
class Joined(Event):
    """The tracker admitted this node. It comes once."""

    id: str
    # The id alone says which joining this is.
    player: str = field(default="", compare=False)
    is_referee: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Entered(Event):
    """A peer came into view."""

    peer: Neighbour


@dataclass(frozen=True)
class Moved(Event):
    """A peer in view has a new course, facing or pose. Its unread moves merge into one."""

    peer: Neighbour


@dataclass(frozen=True)
class State(_WithData):
    """The state of a peer in view: when it enters, and when it changes."""

    peer_id: str
    data: bytes


@dataclass(frozen=True)
class Left(Event):
    """A peer left the view: out_of_sight, quit, silent, restarted, removed or blocked."""

    peer_id: str
    name: str
    reason: str


@dataclass(frozen=True)
class Message(_WithData):
    """A message arrived, `via` direct, cast, group or area. `sent_at` is on the world's clock."""

    sender: str
    data: bytes
    via: str
    group: str | None
    area: Area | None
    sent_at: float


@dataclass(frozen=True)
class SendFailed(Event):
    """A reliable message was given up. It may have arrived without our hearing so.

    The reasons are unreachable, receiver_left, full, no_tracker, too_many_subscribers,
    sender_left and expired.
    """

    id: int
    to: str | None
    reason: str


@dataclass(frozen=True)
class Route(Event):
    """Traffic with a peer began, or ceased, to pass through the tracker."""

    peer_id: str
    relayed: bool


class TrackerLost(Event):
    """The tracker fell silent. Neighbours stay, and the node rejoins unaided."""


class TrackerBack(Event):
    """A tracker serves this node again."""


class Lagged(Event):
    """Too many events lay unread, so some were skipped. Reliable messages wait at their senders."""


class Overloaded(Event):
    """The uplink or this process cannot keep up, so the node has begun to send less."""


@dataclass(frozen=True)
class Removed(Event):
    """The tracker removed this node, which has left. `reason` is for the player.

    The causes are kicked, banned, expelled, replaced, ticket, draining, too_fast and other.
    """

    cause: str
    reason: str


@dataclass(frozen=True)
class ObjectEntered(Event):
    """An object came into view."""

    object: Object


@dataclass(frozen=True)
class ObjectChanged(Event):
    """Another peer's object has a new course, facing, pose, data or lock."""

    object: Object


@dataclass(frozen=True)
class ObjectLeft(_WithData):
    """An object left the view, in this last state: out_of_sight, removed or silent."""

    object_id: str
    reason: str
    position: Vector
    data: bytes


@dataclass(frozen=True)
class Owner(Event):
    """An object in view has a new owner. If that is this node, it must now simulate the object."""

    object_id: str
    owner: str
    is_mine: bool


@dataclass(frozen=True)
class Spawned(Event):
    """The answer to `spawn`. A key that is in the world already counts as spawned."""

    object_id: str
    refusal: Refusal | None


@dataclass(frozen=True)
class Claimed(Event):
    """The answer to `claim`."""

    object_id: str
    won: bool
    refusal: Refusal | None


@dataclass(frozen=True)
class Taken(Event):
    """The answer to `take`. The winner is given the object's data."""

    object_id: str
    won: bool
    data: bytes | None
    refusal: Refusal | None


@dataclass(frozen=True)
class Released(Event):
    """The answer to `release`."""

    object_id: str
    refusal: Refusal | None


@dataclass(frozen=True)
class ObjectMessage(_WithData):
    """A message arrived for an object that this node owns."""

    object_id: str
    sender: str
    data: bytes


@dataclass(frozen=True)
class Unsaved(Event):
    """A change to a persistent object was accepted, and is not known to be stored."""

    object_id: str


@dataclass(frozen=True)
class Record(Event):
    """The answer to `get` or `watch`, or a watched record's change. A missing one has no data."""

    name: str
    version: int
    data: bytes | None
    player: str | None
    refusal: Refusal | None


@dataclass(frozen=True)
class Transacted(Event):
    """The answer to `transact` or `put`. One that an earlier session made has no `id`."""

    id: int | None
    won: bool
    refusal: Refusal | None
    spawned: tuple[str, ...]
    tag: str | None


@dataclass(frozen=True)
class WorldEntered(Event):
    """The answer to `enter_world`. With a refusal, the node stays where it was."""

    world: str
    refusal: Refusal | None


@dataclass(frozen=True)
class Worlds(Event):
    """The answer to `worlds`: the listed ones, the fullest first."""

    worlds: list[World]
    refusal: Refusal | None


@dataclass(frozen=True)
class SightLimited(Event):
    """This node's sight is longer than it may use. It sees some things only within `limit`."""

    limit: float
