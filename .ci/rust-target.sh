# shellcheck shell=bash
# Builds for another target, whether or not rustup has it. Source it from the checkout's root.
source .ci/cache.sh

# A copy of the toolchain with the standard library's source, from which cargo can build a target.
copy_toolchain() {
    if ! command -v micromamba >/dev/null; then
        echo "Rust's $1 target is missing. Run: rustup target add $1" >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$2/source" --channel conda-forge --no-deps \
        "rust-src=$rust_version"
    cp -a "$(rustc --print sysroot)"/{bin,lib} "$2"
    rm -rf "$2/lib/rustlib/src"
    ln -s ../../source/lib/rustlib/src "$2/lib/rustlib/src"
}

# with_target TARGET COMMAND...: runs a command in which `cargo --target TARGET` works.
with_target() {
    local target=$1 toolchain=$cache/rust-$rust_version-with-source std=std
    shift
    if [ -d "$(rustc --print target-libdir --target "$target")" ]; then
        "$@"
        return
    fi
    cached "$toolchain" copy_toolchain "$target"
    [[ $target == wasm32-* ]] && std=std,panic_abort
    PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=$std "$@"
}

# cargo_for TARGET SUBCOMMAND ARGUMENTS...
cargo_for() { with_target "$1" cargo "$2" --target "$1" "${@:3}"; }
