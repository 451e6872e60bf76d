# Builds what a release would upload, and keeps it as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  dist:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            parts: command c wheels sdist npm
            targets: aarch64-unknown-linux-gnu wasm32-unknown-unknown
          - os: ubuntu-24.04-arm
            parts: command c
          - os: macos-15
            parts: command c wheels
          - os: windows-2022
            parts: command c wheels
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PARTS: ${{ matrix.parts }}
      TARGETS: ${{ matrix.targets }}
      PYTHON: python
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: "24"
      - if: matrix.targets
        run: xargs rustup target add <<< "$TARGETS"
      - run: xargs cargo xtask dist <<< "$PARTS"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: target/dist/
          if-no-files-found: error
