"""The tests run against the installed wheel, and its command."""

import json
import subprocess
import sysconfig
import time
from contextlib import ExitStack
from pathlib import Path

import neighbourcast
import pytest

# How long to wait for what should happen at once. Only a failing test waits it out.
PATIENCE = 60
COMMAND = Path(sysconfig.get_path("scripts")) / "neighbourcast"


def expect(node, kind, condition=lambda event: True):
    for event in node.events(PATIENCE):
        if isinstance(event, kind) and condition(event):
            return event
    pytest.fail(f"no {kind.__name__}")


def until(attempt):
    deadline = time.monotonic() + PATIENCE
    while not (value := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start():
    """Starts a process, which ends with the test at the latest."""
    with ExitStack() as stack:

        def start(*words):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen(words, **pipes))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def start_tracker(start):
    def start_tracker(*flags):
        process = start(COMMAND, "tracker", "--json", "--listen", "127.0.0.1:0", *flags)
        listening = json.loads(process.stdout.readline())
        process.addr, process.pinned = listening["addr"], "{key}@{addr}".format(**listening)
        return process

    return start_tracker


@pytest.fixture
def tracker(start_tracker):
    return start_tracker()


@pytest.fixture
def join(tracker):
    with ExitStack() as stack:

        def join(address=tracker.pinned, **options):
            options = {"listen": "127.0.0.1:0", "join_timeout": PATIENCE} | options
            return stack.enter_context(neighbourcast.Node(address, **options))

        yield join


@pytest.fixture
def pair(join):
    """Two nodes that see each other."""
    nodes = join(name="Ada"), join(name="Bob", at=(10, 0))
    for node in nodes:
        expect(node, neighbourcast.Entered)
    return nodes
