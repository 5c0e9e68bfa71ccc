"""The parts of a transaction, which `Node.transact` takes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .values import Access


@dataclass(frozen=True, kw_only=True)
class Change:
    """A change to a `record`, or to an `object` in sight, whoever owns it.

    The transaction fails unless it has `if_version`, where that is given. A missing record has
    version 0. Only a referee may name a record's `player`.
    """

    record: str | None = None
    player: str | None = None
    object: str | None = None
    if_version: int | None = None
    data: bytes | str | None = None
    remove: bool = False
    access: Access | None = None
    editors: Sequence[str] | None = None


@dataclass(frozen=True)
class NewObject:
    """An object to be made, with the arguments of `Node.spawn`."""

    position: Sequence[float]
    _: KW_ONLY
    data: bytes | str | None = None
    velocity: Sequence[float] | None = None
    facing: Sequence[float] | None = None
    key: str | None = None
    persistent: bool = False
    tied: bool = False
    locked: bool = False
    respawn: float | None = None
    access: Access = "anyone"
    editors: Sequence[str] = ()
