name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, cache: ~/.cache }
          - { os: macos-15, cache: ~/Library/Caches }
          - { os: windows-2025, cache: ~/AppData/Local }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - name: Keep the compiled DuckDB
        uses: actions/cache@v4
        with:
          path: ${{ matrix.cache }}/salesforce-arrow/duckdb-*
          key: duckdb-${{ matrix.os }}-${{ hashFiles('xtask/src/duckdb.rs') }}
      - run: rustup toolchain install 1.95 --profile default
      - run: .ci/run
        if: runner.os == 'Linux'
      - run: cargo xtask extension
      - uses: actions/upload-artifact@v4
        with:
          name: salesforce-${{ runner.os }}-${{ runner.arch }}
          path: dist/salesforce.duckdb_extension
