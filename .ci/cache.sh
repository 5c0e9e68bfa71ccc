# shellcheck shell=bash
# Keeps what is slow to make outside the checkout, where a fresh clone finds it again.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/neighbourcast
# shellcheck disable=SC2034
rust_version=$(rustc --version | cut -d' ' -f2)

# cached FOLDER COMMAND...: unless FOLDER exists, runs COMMAND with an empty folder as its last
# argument, and makes that FOLDER. An interrupted run leaves nothing that looks finished.
cached() (
    folder=$1
    shift
    mkdir -p "$cache"
    exec 9>"$folder.lock"
    flock 9
    [ -d "$folder" ] && exit
    rm -rf "$folder.partial"
    mkdir "$folder.partial"
    "$@" "$folder.partial"
    mv "$folder.partial" "$folder"
)

# Runs a command whose release builds skip the optimiser, which is the quickest way to compile.
unoptimised() {
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
        CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 "$@"
}
