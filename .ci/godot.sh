# shellcheck shell=bash
# Finds Godot 4, or unpacks Debian sid's privately. Source it from the checkout's root.
source .ci/cache.sh

unpack_godot() {
    local apt=$1/apt deb
    mkdir -p "$apt"/{lists/partial,cache/archives/partial,none}
    : >"$apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian sid main" >"$apt/sid.list"
    local private=(
        -qq -o Dir::Etc::sourcelist="$apt/sid.list" -o Dir::Etc::sourceparts="$apt/none"
        -o Dir::State::lists="$apt/lists" -o Dir::Cache="$apt/cache" -o Dir::State::status="$apt/status"
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true
    )
    # `set -e` does not hold here, since the caller tests the outcome.
    apt-get "${private[@]}" update || exit
    apt-get "${private[@]}" install --download-only --no-install-recommends godot || exit
    for deb in "$apt"/cache/archives/*.deb; do dpkg -x "$deb" "$1" || exit; done
    rm -rf "$apt"
    # It needs sid's own loader and C library.
    cat >"$1/godot" <<'SCRIPT'
#!/bin/sh
here=$(dirname "$(readlink -f "$0")")
libraries=$(echo "$here"/usr/lib/*-linux-gnu)
exec "$libraries"/ld-linux*.so.? --library-path "$libraries:$libraries/pulseaudio" "$here/usr/bin/godot" "$@"
SCRIPT
    chmod +x "$1/godot"
    "$1/godot" --headless --version || exit
}

# Exports GODOT, unless it is set already. Without Godot it says so loudly, and fails.
find_godot() {
    [ -n "${GODOT:-}" ] && return
    if cached "$cache/godot" unpack_godot; then
        export GODOT=$cache/godot/godot
        return
    fi
    cat >&2 <<'WARNING'
################################################################################
WARNING: GODOT COULD NOT BE HAD FROM DEBIAN SID, SO NOTHING WAS TESTED IN GODOT.
Set GODOT to the path of Godot 4.6 or later to run those tests.
################################################################################
WARNING
    return 1
}

build_add_on() {
    cargo build --quiet --locked --manifest-path bindings/godot/Cargo.toml --target-dir target/engines
}

# godot_project FROM TO: copies a project, installs the add-on in it, and has Godot import it.
godot_project() {
    cp -r "$1" "$2"
    cp -r bindings/godot/project/addons "$2"
    cp target/engines/debug/libneighbourcast_godot.so "$2/addons/neighbourcast/bin"
    # A headless editor crashes on its way out if it has had to discover an extension.
    mkdir -p "$2/.godot"
    echo res://addons/neighbourcast/neighbourcast.gdextension >"$2/.godot/extension_list.cfg"
    strictly run_godot "$2" --import
}

# run_godot PROJECT ARGUMENTS...: what Godot writes stays beside the project.
run_godot() {
    XDG_DATA_HOME=$1.user XDG_CONFIG_HOME=$1.user XDG_CACHE_HOME=$1.user GODOT_SILENCE_ROOT_WARNING=1 \
        timeout 300 "$GODOT" --headless --path "$@"
}

# Godot exits with 0 after most errors, so this fails if it printed one.
strictly() {
    local output
    if ! output=$("$@" 2>&1) || grep -q 'ERROR' <<<"$output"; then
        echo "$output" >&2
        return 1
    fi
}
