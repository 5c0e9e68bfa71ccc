"""The harness: `neighbourcast sim` and `neighbourcast compare` as functions."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ._child import output_of

Value: TypeAlias = str | float | os.PathLike[str]
Option: TypeAlias = Value | Iterable[Value] | None

# Flags whose several values are one word with commas. Any other is repeated.
_COMMA_LISTS = {"strategies", "show", "columns"}
# Flags that would print something other than figures.
_NOT_OPTIONS = {"json", "help", "print-scenario"}


def sim(**options: Option) -> dict[str, Any]:
    """Runs one strategy on one scenario, and gives what `neighbourcast sim --json` prints.

    The keywords are that command's flags, with `_` for `-`, and `class_` for `--class`. A list
    repeats a flag. `pandas.DataFrame(figures["series"])` has a row for each second.

    Raises `ValueError` for bad options or files, and `RunError` if the run fails.
    """
    figures: dict[str, Any] = json.loads(output_of(["sim", "--json", *_flags(options)]))
    return figures


def compare(
    strategies: str | Iterable[str] | None = None,
    *,
    sweep: Mapping[str, Iterable[Value]] | None = None,
    details: bool = False,
    **options: Option,
) -> list[dict[str, Any]]:
    """Runs strategies on the same movement and faults, and gives rows for `pandas.DataFrame`.

    There is a row for each run, with its figures, its counters and its swept values.
    `details=True` adds the lists and tables that `sim` gives, such as `series`.

    `sweep={"latency": [1, 20, 100]}` runs each value, and several keys make a grid. The other
    keywords are the flags of `neighbourcast compare`, as for `sim`. After Ctrl-C, the same call
    resumes from a file of finished runs in the current folder.
    """
    if not isinstance(sweep, Mapping | None):
        raise TypeError('sweep must be a mapping, such as {"latency": [1, 20, 100]}')
    sweeps = [f"{_flag(key)}={','.join(_texts(key, it))}" for key, it in (sweep or {}).items()]
    flags = _flags({**options, "strategies": strategies, "sweep": sweeps})
    runs = json.loads(output_of(["compare", "--json", *flags]))["runs"]
    return [_row(run, details) for run in runs]


def _row(run: dict[str, Any], details: bool) -> dict[str, Any]:
    del run["format"]
    swept = {key.replace("-", "_"): value for key, value in run.pop("sweep", {}).items()}
    figures = {key: it for key, it in run.items() if details or not isinstance(it, list | dict)}
    counters: dict[str, Any] = run["counters"]
    return figures | counters | swept


def _flags(options: Mapping[str, Option]) -> list[str]:
    words = []
    for keyword, option in options.items():
        flag = _flag(keyword)
        if flag in _NOT_OPTIONS:
            raise TypeError(f"{keyword} is a flag of the command only")
        if option is not None:
            texts = _texts(keyword, option)
            values = [",".join(texts)] if flag in _COMMA_LISTS else texts
            words += [f"--{flag}={value}" for value in values]
    return words


def _flag(keyword: str) -> str:
    return keyword.removesuffix("_").replace("_", "-")


def _texts(keyword: str, option: Value | Iterable[Value]) -> list[str]:
    if isinstance(option, Mapping | bytes):
        raise TypeError(f"{keyword} takes a number, a text, a path or a list of them")
    if isinstance(option, str) or not isinstance(option, Iterable):
        return [_text(option)]
    return [_text(value) for value in option]


def _text(value: Value) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bool):
        return str(value).lower()
    # Counts that come from NumPy or pandas are often floats.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
