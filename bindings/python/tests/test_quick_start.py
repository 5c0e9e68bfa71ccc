"""Runs the code in the README."""

import re
import sys
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
PEER, STUDY = re.findall(r"```python\n(.*?)```", README, re.DOTALL)


def test_two_peers_greet_each_other(start, tracker):
    Path("hello.py").write_text(PEER.replace("127.0.0.1:4000", tracker.addr))
    ada, bob = (start(sys.executable, "-u", "hello.py", name) for name in ["Ada", "Bob"])
    for process, other in [(ada, "Bob"), (bob, "Ada")]:
        printed = process.stdout.readline() + process.stdout.readline()
        assert f"heard 'hello from {other}'" in printed
        assert f"{other!r} is at Vector(x=" in printed
        assert f"to pin it, join {tracker.pinned}" in process.stderr.readline()


def test_the_study_plots_three_strategies(monkeypatch, capsys):
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    exec(STUDY, names)
    for axis in names["axes"]:
        assert [line.get_label() for line in axis.lines] == ["basic", "log-ttl", "probabilistic"]
        assert all(len(line.get_ydata()) == 3 and min(line.get_ydata()) > 0 for line in axis.lines)
    assert [path.name for path in Path().iterdir()] == ["strategies.png"]
    assert len(capsys.readouterr().out.splitlines()) == 1 + 3
