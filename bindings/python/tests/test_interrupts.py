"""Long calls let other threads run, and give way to Ctrl-C."""

import signal
import socket
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, PATIENCE, until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends Unix signals")

# The second thread needs the GIL twenty times during the call before it says "waiting".
WAITING = """
import sys, threading, time, neighbourcast as nc

def watch():
    calling.wait()
    for _ in range(20):
        time.sleep(0.01)
    print("waiting", flush=True)

def join(address):
    return nc.Node(address, listen="127.0.0.1:0", join_timeout=3600)

tracker, silent = sys.argv[1:]
node = join(tracker)
node.wait_event()
calling = threading.Event()
threading.Thread(target=watch).start()
try:
    calling.set()
    CALL
except KeyboardInterrupt:
    print("interrupted")
print(nc.sim(peers=2, duration=1)["peers"])
"""


@pytest.mark.parametrize(
    "call",
    [
        "join(silent)",
        "node.wait_event()",
        "list(node.events())",
        "nc.sim(peers=200, duration=80_000)",
        "nc.compare(peers=200, duration=80_000, jobs=1)",
    ],
)
def test_a_long_call(start, tracker, call):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        addresses = tracker.pinned, f"127.0.0.1:{silent.getsockname()[1]}"
        script = start(sys.executable, "-c", WAITING.replace("CALL", call), *addresses)
        assert script.stdout.readline() == "waiting\n"
        script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=PATIENCE)[0] == "interrupted\n2\n"


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_study_stops_with_its_script_and_resumes(start, ending):
    study = "import neighbourcast as nc; nc.compare('basic', peers=8, seeds=10_000, csv='runs.csv')"
    script = start(sys.executable, "-c", study)
    assert "runs done" in script.stderr.readline()
    script.send_signal(getattr(signal, ending))
    script.communicate(timeout=PATIENCE)
    until(Path("runs.csv").exists)
    assert 1 < len(Path("runs.csv").read_text().splitlines()) < 10_000
    if ending == "SIGINT":
        assert "resuming" in start(sys.executable, "-c", study).stderr.readline()


def test_the_command_obeys_ctrl_c(start, tracker):
    tracker.send_signal(signal.SIGINT)
    assert tracker.wait(PATIENCE) == 0
    study = start(COMMAND, "compare", "--peers", "8", "--seeds", "2500")
    assert "runs done" in study.stderr.readline()
    study.send_signal(signal.SIGINT)
    assert "Traceback" not in study.communicate(timeout=PATIENCE)[1]
    assert study.returncode == 130
