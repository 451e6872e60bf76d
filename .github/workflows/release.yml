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
          - os: ubuntu-22.04
            parts: command c wheels sdist npm
            targets: aarch64-unknown-linux-gnu wasm32-unknown-unknown
          - os: ubuntu-22.04-arm
            parts: command c
          - os: macos-14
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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - if: matrix.targets
        run: xargs rustup target add <<< "$TARGETS"
      - run: xargs cargo xtask dist <<< "$PARTS"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/
          if-no-files-found: error
