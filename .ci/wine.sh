# shellcheck shell=bash
# Builds for Windows, and runs the result under Wine. Source it from the checkout's root.
#
#   start_wine                             # installs what is missing, and exports Wine's settings
#   cargo_windows build --bin neighbourcast
#   wine "$windows_out/neighbourcast.exe" --help
#
# $windows_out is target/windows/x86_64-pc-windows-gnu/release. Under Wine, a Linux path works as
# it is, and SIGINT arrives as Ctrl-C.
source .ci/rust-target.sh

windows=x86_64-pc-windows-gnu
# shellcheck disable=SC2034
windows_out=$PWD/target/windows/$windows/release

# cargo_windows SUBCOMMAND ARGUMENTS...: `test` and `run` go through Wine.
cargo_windows() {
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
        unoptimised cargo_for $windows "$1" --locked --release --target-dir target/windows "${@:2}"
}

install_wine() {
    command -v wine >/dev/null && command -v x86_64-w64-mingw32-gcc >/dev/null && return
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32
}

make_wine_prefix() {
    WINEPREFIX=$1 wine wineboot --init
    WINEPREFIX=$1 wine winecfg -v win10
    WINEPREFIX=$1 wineserver --wait
    local random=$1/drive_c/windows/system32/bcryptprimitives.dll
    [ -e "$random" ] || x86_64-w64-mingw32-gcc -shared -Wall -Werror .ci/wine-random.c -o "$random"
}

start_wine() {
    install_wine
    # The overrides keep Wine from offering to download .NET and a browser, and from making menus.
    export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' WINEARCH=win64
    export WINEPREFIX=$cache/wine-prefix LC_ALL=C.UTF-8
    cached "$WINEPREFIX" make_wine_prefix
    # Wine's services would otherwise start with the first program, and hold its pipes open.
    wineserver --persistent=60 || true
    wine cmd /c exit </dev/null >/dev/null 2>&1
}
