"""The exceptions. A value that cannot be used raises `ValueError` or `TypeError` instead."""


class Error(Exception):
    """The base of this package's exceptions. `reason` names the cause in a word, for programs."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message, reason)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[0])


class JoinError(Error):
    """A node did not get in. The text is fit to show to a player.

    The reasons are file, port_in_use, system, resolve, not_discovered, unreachable, wrong_secret,
    wrong_key, version, strategy, refused and stopped, and the causes of `Removed`, such as banned.
    """


class SendError(Error):
    """Nothing was sent. The reasons are unknown_peer, full (try again later) and left."""


class ObjectError(Error):
    """A call about an object changed nothing, and no event will follow.

    The reasons are not_owner, unknown, full (try again later) and left, and any of `Refusal`.
    """


class RunError(Error):
    """`sim` or `compare` could not finish, as when a disk is full. The reason is failed."""
