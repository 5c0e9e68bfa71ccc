name: Release

# Builds an archive and a wheel for each system, and the npm package. A tag also makes a draft
# release of them.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # It is the same for every system, and Apple's clang could not build it.
  web:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - name: Build the package and its game
        run: |
          npm --prefix bindings/web run build
          npm pack ./bindings/web
      - uses: actions/upload-artifact@v6
        with:
          name: web
          path: bindings/web/dist
          if-no-files-found: error
      - uses: actions/upload-artifact@v6
        with:
          name: release-npm
          path: neighbourcast-*.tgz
          if-no-files-found: error

  build:
    needs: web
    strategy:
      fail-fast: false
      matrix:
        include:
          # What is built on an older Linux runs on more of them.
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, container: "rust:1.95-bookworm" }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.10"
      - name: Install Python in the container
        if: matrix.container
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends python3-venv
          python3 -m venv /opt/python
          echo /opt/python/bin >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v7
        with:
          name: web
          path: bindings/web/dist
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Build the archive
        run: |
          cargo build --release --locked --workspace --target "$TARGET"
          cargo build --release --locked --manifest-path bindings/godot/Cargo.toml --target "$TARGET"
          python .github/archive.py "$TARGET" "target/$TARGET/release" dist \
            --web bindings/web/dist --godot "bindings/godot/target/$TARGET/release"
      - name: Check that the library does not name its build folder
        if: runner.os == 'macOS'
        run: otool -D "target/$TARGET/release/libneighbourcast_ffi.dylib" | grep '^@rpath/'
      - name: Build the wheel
        working-directory: bindings/python
        run: |
          python -m pip install "maturin>=1.16,<2"
          maturin build --release --locked --target "$TARGET" --out ../../dist
      - uses: actions/upload-artifact@v6
        with:
          name: release-${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: release-*
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
