#!/usr/bin/env python3
"""Prints a crate's rustdoc JSON, with what it re-exports from this workspace made its own.

cargo-semver-checks sees one crate at a time. It would miss a change to `Point`, which `node`
re-exports from `shared`, and would call a type that moved between the two removed. In the merged
file such an item is checked under its public path, and the rest of `shared` stays out of reach.

usage: inline_reexports.py FOLDER_OF_JSON CRATE
"""

import json
import sys
from pathlib import Path
from typing import Any

Crate = dict[str, Any]

# The keys under which a number, alone or in a list, is the id of an item or of a crate.
ID_KEYS = {"id", "items", "impls", "implementations", "fields", "variants", "tuple", "crate_id"}
# Crate 0 is the one described.
LOCAL = 0
# More than the ids in any one file.
ID_RANGE = 10_000_000


def renumbered(value: object, offset: int, key: str = "") -> object:
    """A copy with `offset` added to every id. Local items stay local."""
    if isinstance(value, dict):
        return {k: {} if k == "links" else renumbered(v, offset, k) for k, v in value.items()}
    if isinstance(value, list):
        return [renumbered(element, offset, key) for element in value]
    if isinstance(value, int) and key in ID_KEYS and (key, value) != ("crate_id", LOCAL):
        return value + offset
    return value


def absorb(crate: Crate, other: Crate, offset: int) -> None:
    """Adds the items of `other`, none of which has a public path yet."""
    for table in ("index", "paths", "external_crates"):
        for number, entry in other[table].items():
            crate[table][str(int(number) + offset)] = renumbered(entry, offset)


def inline_reexports(folder: Path, name: str) -> Crate:
    """The crate `name`, whose `pub use` items lead into the other crates in `folder`."""
    crate: Crate = json.loads((folder / f"{name}.json").read_bytes())
    dependencies = {dependency["name"] for dependency in crate["external_crates"].values()}
    siblings = sorted(path for path in folder.glob("*.json") if path.stem in dependencies)
    for number, path in enumerate(siblings, start=1):
        absorb(crate, json.loads(path.read_bytes()), number * ID_RANGE)

    paths = crate["paths"]
    definitions = {
        (entry["kind"], *entry["path"]): int(number)
        for number, entry in paths.items()
        if entry["crate_id"] == LOCAL
    }
    for item in crate["index"].values():
        use = item["inner"].get("use")
        target = use and paths.get(str(use["id"]))
        if target and target["path"][0] in {path.stem for path in siblings}:
            use["id"] = definitions[(target["kind"], *target["path"])]
    return crate


if __name__ == "__main__":
    sys.stdout.write(json.dumps(inline_reexports(Path(sys.argv[1]), sys.argv[2])))
