import csv
import hashlib
import json
import subprocess
from pathlib import Path

import neighbourcast as nc
import pandas as pd
import pytest
from conftest import COMMAND

SMALL = {"peers": 8, "world": 200, "warmup": 1, "duration": 2}


def test_sim_gives_what_the_command_prints():
    words = [COMMAND, "sim", "--peers", "20", "--duration", "3", "--seed", "4", "--json"]
    assert nc.sim(peers=20, duration=3, seed=4) == json.loads(subprocess.check_output(words))


def test_keywords_become_flags():
    faults = ["crash@1:0.3", "tracker-down@0.5..1"]
    options = {"class_": "0.5:sight=300", "lock_step": True, "seed": 2.0, "budget": None}
    assert len(nc.sim(**SMALL, **options, fault=faults)["recoveries"]) == 2
    trace = Path("-wälk.csv")
    trace.write_text("a,0,0,0\na,2,9,0\nb,0,9,1\nb,2,0,1\n")
    assert nc.sim(trace=trace, columns=["id", "t", "x", "y"], time_scale=2)["duration"] == 4


def test_compare_gives_the_figures_of_the_csv_as_flat_rows(capsys):
    sweep = {"step_rate": [5, 10]}
    rows = nc.compare(["basic", "cells:size=50"], seeds=2, sweep=sweep, csv="runs.csv", **SMALL)
    assert "8 of 8 runs done" in capsys.readouterr().err
    assert pd.DataFrame(rows).groupby(["strategy", "step_rate"]).mean().shape[0] == 4
    with open("runs.csv") as file:
        for row, line in zip(rows, csv.DictReader(file), strict=True):
            assert (row["strategy"], row["step_rate"]) == (line["strategy"], int(line["step-rate"]))
            for key in line.keys() - {"scenario", "strategy", "step-rate"}:
                assert row.get(key) == (float(line[key]) if line[key] else None), key
    assert len(nc.compare("basic", details=True, **SMALL)[0]["series"]) == 2


def test_a_build_is_known_by_the_package_and_not_by_python():
    nc.sim(**SMALL, report="report.html")
    digest = hashlib.sha256(Path(nc._native.__file__).read_bytes()).hexdigest()
    assert digest[:12] in Path("report.html").read_text(encoding="utf-8")


def test_a_file_of_the_same_name_does_not_stand_in_for_the_package():
    Path("neighbourcast.py").write_text("raise SystemExit(9)")
    assert nc.sim(**SMALL)["peers"] == 8


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"peers": -1}, ValueError, "peers"),
        ({"pears": 3}, ValueError, "similar argument exists: '--peers'"),
        ({"strategy": "best"}, ValueError, "best"),
        ({"trace": "missing.csv"}, ValueError, "missing.csv"),
        ({"print_scenario": True}, TypeError, "command only"),
        ({"fault": {"crash": 1}}, TypeError, "a list"),
    ],
)
def test_bad_options_name_their_cause(options, kind, cause):
    with pytest.raises(kind, match=cause):
        nc.sim(**options)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_failed_run_raises():
    with pytest.raises(nc.RunError, match="cannot write /dev/full"):
        nc.sim(**SMALL, csv="/dev/full")
