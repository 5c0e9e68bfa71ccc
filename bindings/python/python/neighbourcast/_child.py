"""Runs the command in a process of its own, since a study takes over its process's signals."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from .errors import RunError

# The child ignores the current folder and the environment, and so imports this very package.
_START = (
    "import sys; sys.path.append(sys.argv.pop(1)); from neighbourcast._child import serve; serve()"
)
_BAD_INPUT = 2
# Seconds that a stopped study has to save its runs.
_GRACE = 10


def serve() -> None:
    """The child: the command, which stops when its parent closes standard input or dies."""
    from .__main__ import main

    def stop_at_end_of_input() -> None:
        os.read(0, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    main()


def output_of(words: list[str]) -> bytes:
    """What the command prints. Its progress and warnings go to `sys.stderr`."""
    command = [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parents[1]), *words]
    complaint: list[str] = []
    with (
        tempfile.TemporaryFile() as output,
        # In a group of its own it gets Ctrl-C only from us. A second would cut its saving short.
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as child,
    ):
        reader = threading.Thread(target=_relay, args=(child.stderr, complaint), daemon=True)
        reader.start()
        try:
            _wait(child)
        finally:
            _stop(child)
            reader.join()
        output.seek(0)
        if child.returncode == 0:
            return output.read()
    message = "".join(complaint).partition("\nUsage:")[0].partition("\nFor more information")[0]
    message = message.removeprefix("error: ").strip()
    if child.returncode == _BAD_INPUT:
        raise ValueError(message)
    raise RunError(message or f"the run ended with status {child.returncode}", "failed")


def _relay(lines: Iterable[bytes], complaint: list[str]) -> None:
    """Passes lines on up to the first error, and keeps the rest for the exception."""
    for line in (raw.decode(errors="replace") for raw in lines):
        if complaint or line.startswith("error: "):
            complaint.append(line)
        elif sys.stderr is not None:
            sys.stderr.write(line)


def _wait(child: subprocess.Popen[bytes]) -> None:
    # On Windows, Ctrl-C does not end a wait that has no limit.
    while child.returncode is None:
        try:
            child.wait(0.1)
        except subprocess.TimeoutExpired:
            continue


def _stop(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin is not None
    child.stdin.close()
    try:
        child.wait(_GRACE)
    except subprocess.TimeoutExpired:
        pass
    finally:
        child.kill()
