# Tests on three systems, and on a tag builds wheels and binaries into a draft release.
# Untested: this file has passed actionlint, but has never run.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      # Fixtures and fingerprints are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Lint and test everything
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test the Rust code
        if: runner.os != 'Linux'
        run: |
          python -m pip install scikit-learn
          cargo test --profile ci --locked

  build:
    if: github.ref_type == 'tag'
    strategy:
      matrix:
        include:
          # A binary needs a C library as new as the one that it was built with.
          - { os: ubuntu-22.04, name: linux-x86_64, program: ntd }
          - { os: macos-latest, name: macos-arm64, program: ntd }
          - { os: windows-latest, name: windows-x86_64, program: ntd.exe }
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the program
        env:
          ARCHIVE: dist/ntd-${{ matrix.name }}.tar.gz
          PROGRAM: ${{ matrix.program }}
        run: |
          cargo build --release --locked
          mkdir dist
          cp src/report/figures/font/LICENSE LICENSE-font
          tar -czf "$ARCHIVE" LICENSE LICENSE-font -C target/release "$PROGRAM"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Run the demo from the wheel
        run: |
          python -m pip install dist/*.whl
          ntd run demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  release:
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --notes "See CHANGELOG.md."
