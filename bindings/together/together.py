"""Has a Godot, a Bevy, a Python, a Windows and a native peer share a world.

`.ci/check-together` runs it. Each peer walks between x = -10 and x = 10, in its own lane on the
ground. When a referee casts `speak` it casts a greeting, and on `grab` it takes the item.
It prints these lines:

    sees NAME X LANE     for each peer that it draws
    hears NAME TEXT
    item                 when the item comes into sight
    took DATA            or: missed REFUSAL
"""

import argparse
import json
import math
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

LANES = {"godot": 10, "bevy": 20, "python": 30, "windows": 40, "native": 50}
PATIENCE_S = 120


class Program:
    """A process whose lines are read."""

    def __init__(self, stack: ExitStack, *command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")
        stack.callback(self.stop)

    def lines(self) -> Iterator[str]:
        assert self.process.stdout
        return (line.strip() for line in self.process.stdout)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


class StdioPeer(Program):
    """`neighbourcast node --stdio`, played as the other peers play themselves."""

    def __init__(self, stack: ExitStack, command: list[str], tracker: str, name: str) -> None:
        self.name, self.lane, self.item = name, LANES.get(name, 0), ""
        self.names: dict[str, str] = {}
        self.writing = threading.Lock()
        flags = ["--tracker", tracker, "--name", name, "--at", f"0,{self.lane}", "--log", "warn"]
        flags += ["--listen", "127.0.0.1:0", "--join-timeout", "60"]
        super().__init__(stack, *command, "node", "--stdio", *flags)
        threading.Thread(target=self.walk, daemon=True).start()

    def tell(self, cmd: str, **fields: object) -> None:
        with self.writing:
            print(json.dumps({"cmd": cmd, **fields}), file=self.process.stdin, flush=True)

    def walk(self) -> None:
        with suppress(BrokenPipeError):
            while True:
                self.tell("move", x=10 * math.sin(time.monotonic()), y=self.lane)
                self.tell("view")
                time.sleep(0.03)

    def lines(self) -> Iterator[str]:
        for line in super().lines():
            yield from self.handle(json.loads(line))

    def handle(self, event: dict[str, Any]) -> Iterator[str]:
        match event["event"]:
            case "entered":
                self.names[event["peer"]] = event["name"]
            case "view":
                for peer in event["peers"]:
                    yield "sees {name} {interpolated[x]} {interpolated[y]}".format_map(peer)
            case "object_entered":
                self.item = event["object"]
                yield "item"
            case "message":
                yield f"hears {self.names[event['from']]} {event['data']}"
                if event["data"] == "speak":
                    self.tell("cast", data=f"héllo from {self.name}")
                elif event["data"] == "grab":
                    self.tell("take", object=self.item)
            case "taken":
                yield f"took {event['data']}" if event["won"] else f"missed {event['reason']}"
            case "error":
                yield f"failed {event['message']}"


class Witness:
    """Gathers what each peer has said, as facts such as `bevy sees godot left`."""

    def __init__(self, programs: dict[str, Program]) -> None:
        self.facts: set[str] = set()
        self.lines: queue.Queue[tuple[str, str]] = queue.Queue(maxsize=10_000)
        for name, program in programs.items():
            threading.Thread(target=self.read, args=(name, program), daemon=True).start()

    def read(self, name: str, program: Program) -> None:
        for line in program.lines():
            self.lines.put((name, line))
        self.lines.put((name, "failed by ending"))

    def note(self, name: str, line: str) -> None:
        match line.split():
            case ["failed", *_]:
                raise SystemExit(f"{name} {line}")
            case ["sees", other, x, lane]:
                if abs(float(lane) - LANES.get(other, 0)) < 1 and 5 < abs(float(x)) < 15:
                    self.facts.add(f"{name} sees {other} {'left' if float(x) < 0 else 'right'}")
            case _:
                self.facts.add(f"{name} {line}")

    def wait(self, missing: Callable[[], list[str]]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while missing():
            if time.monotonic() > deadline:
                raise SystemExit(f"Waited in vain for: {missing()}")
            with suppress(queue.Empty):
                self.note(*self.lines.get(timeout=1))

    def expect(self, facts: Iterable[str]) -> None:
        wanted = set(facts)
        self.wait(lambda: sorted(wanted - self.facts))


def play(witness: Witness, referee: StdioPeer, names: list[str]) -> None:
    pairs = [(one, other) for one in names for other in names if one != other]
    seen = pairs + [(name, "referee") for name in names] + [("referee", name) for name in names]
    witness.expect(f"{a} sees {b} {side}" for a, b in seen for side in ("left", "right"))
    print(f"Each of {', '.join(names)} saw the others move")

    referee.tell("cast", data="speak")
    witness.expect(f"{a} hears {b} héllo from {b}" for a, b in pairs)
    print("Each heard the others' chat")

    referee.tell("spawn", x=0, y=30, key="item", data="gold")
    witness.expect(f"{name} item" for name in names)
    referee.tell("cast", data="grab")

    def outcomes(name: str) -> set[str]:
        return {it for it in witness.facts if it.startswith((f"{name} took", f"{name} missed"))}

    witness.wait(lambda: [f"{name}'s answer" for name in names if not outcomes(name)])
    answers = sorted(it for name in names for it in outcomes(name))
    expected = ["missed gone"] * (len(names) - 1) + ["took gold"]
    if sorted(it.split(" ", 1)[1] for it in answers) != expected:
        raise SystemExit(f"Exactly one should have won: {answers}")
    print(f"Exactly one won the item: {', '.join(answers)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("native", "windows", "bevy", "python"):
        parser.add_argument(f"--{program}", required=True, help="the path of its program")
    parser.add_argument("--godot", nargs=2, metavar=("PROGRAM", "PROJECT"))
    paths = parser.parse_args()
    python_peer = os.path.join(os.path.dirname(__file__), "python_peer.py")
    with ExitStack() as stack:
        server = Program(stack, paths.native, "tracker", "--log", "warn", "--listen", "127.0.0.1:0")
        tracker = next(word for line in server.lines() for word in line.split() if "@" in word)
        peers = {
            "bevy": Program(stack, paths.bevy, tracker),
            "python": Program(stack, paths.python, "-u", "-X", "utf8", python_peer, tracker),
            "windows": StdioPeer(stack, ["wine", paths.windows], tracker, "windows"),
            "native": StdioPeer(stack, [paths.native], tracker, "native"),
        }
        if paths.godot:
            flags = ["--headless", "--path", paths.godot[1], "--script", "peer.gd", "--", tracker]
            peers["godot"] = Program(stack, paths.godot[0], *flags)
        referee = StdioPeer(stack, [paths.native], tracker, "referee")
        play(Witness({**peers, "referee": referee}), referee, list(peers))


if __name__ == "__main__":
    main()
