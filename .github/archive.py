"""Packs a build's programs, C library, browser game and Godot add-on into a release archive."""

import argparse
import shutil
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
TEXTS = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]
# By a part of the target's name: the shared library, any import library, and the static one.
LIBRARIES = {
    "windows-msvc": ["neighbourcast_ffi.dll", "neighbourcast_ffi.dll.lib", "neighbourcast_ffi.lib"],
    "windows-gnu": [
        "neighbourcast_ffi.dll",
        "libneighbourcast_ffi.dll.a",
        "libneighbourcast_ffi.a",
    ],
    "darwin": ["libneighbourcast_ffi.dylib", "libneighbourcast_ffi.a"],
    "linux": ["libneighbourcast_ffi.so", "libneighbourcast_ffi.a"],
}
ADD_ON = CHECKOUT / "bindings/godot/project/addons"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="such as x86_64-pc-windows-msvc")
    parser.add_argument("built", type=Path, help="the folder in which cargo left the programs")
    parser.add_argument("out", type=Path, help="the folder for the archive")
    parser.add_argument("--web", type=Path, help="the built browser package and its game")
    parser.add_argument("--godot", type=Path, help="the folder with the Godot add-on's library")
    args = parser.parse_args()
    libraries = next((names for part, names in LIBRARIES.items() if part in args.target), None)
    if libraries is None:
        parser.error(f"the target must be for one of: {', '.join(LIBRARIES)}")
    ending, packing = (".exe", "zip") if "windows" in args.target else ("", "gztar")
    name = f"neighbourcast-{args.target}"

    with tempfile.TemporaryDirectory() as stage:
        root = Path(stage, name)
        shutil.copytree(CHECKOUT / "ffi/include", root / "include")
        shutil.copytree(CHECKOUT / "docs", root / "docs")
        shutil.copytree(CHECKOUT / "deploy", root / "deploy")
        if args.web:
            shutil.copytree(args.web, root / "web")
        if args.godot:
            # The checkout's bin/ may hold a library that was built for testing.
            shutil.copytree(ADD_ON, root / "godot/addons", ignore=shutil.ignore_patterns("bin"))
            binaries = root / "godot/addons/neighbourcast/bin"
            binaries.mkdir()
            shutil.copy(args.godot / libraries[0].replace("_ffi", "_godot"), binaries)
        (root / "lib").mkdir()
        for library in libraries:
            shutil.copy(args.built / library, root / "lib")
        for program in ["neighbourcast", "neighbourcast-game"]:
            shutil.copy(args.built / (program + ending), root)
        for text in TEXTS:
            shutil.copy(CHECKOUT / text, root)
        print(shutil.make_archive(str(args.out.resolve() / name), packing, stage, name))


if __name__ == "__main__":
    main()
