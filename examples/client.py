"""A peer in Python, through `neighbourcast node --stdio`. It greets whoever comes into sight.

Usage: python3 client.py --tracker 127.0.0.1:4000 --name Ada

All flags go to the node. `neighbourcast` must be on the PATH. Ctrl-C leaves.
"""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any


class Peer:
    """A node in a child process: one JSON object a line, each way."""

    def __init__(self, flags: list[str]) -> None:
        self._process = subprocess.Popen(
            ["neighbourcast", "node", "--stdio", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def command(self, cmd: str, **fields: object) -> None:
        """Sends one command."""
        print(json.dumps({"cmd": cmd, **fields}), file=self._process.stdin, flush=True)

    def events(self) -> Iterator[dict[str, Any]]:
        """Yields events until the node ends."""
        for line in self._process.stdout or ():
            yield json.loads(line)

    def close(self) -> int:
        """Ends the node's input, which is a clean leave, and returns its exit status."""
        self._process.communicate()
        return self._process.returncode


def greet(peer: Peer) -> None:
    """Plays until the node ends. `!r` keeps other players' text from steering the terminal."""
    for event in peer.events():
        if event["event"] == "joined":
            peer.command("move", x=10, y=20)
        elif event["event"] == "entered":
            print(f"met {event['name']!r}", flush=True)
            peer.command("send", to=event["peer"], data=f"hello, {event['name']}")
        elif event["event"] == "message":
            print(f"heard {event['data']!r}", flush=True)
        elif event["event"] == "error":
            print(event["message"], file=sys.stderr)


def main() -> int:
    """Runs the example."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        peer = Peer(sys.argv[1:])
    except FileNotFoundError:
        sys.exit("error: neighbourcast is not on the PATH")
    try:
        greet(peer)
    except KeyboardInterrupt:
        print("leaving", file=sys.stderr)
    return peer.close()


if __name__ == "__main__":
    sys.exit(main())
