name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  # The runtime's tests on an installed genop, as its users have it.
  installed:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.12", tensorflow: "2.22" }
          - { os: ubuntu-latest, python: "3.13", tensorflow: "2.22" }
          - { os: ubuntu-latest, python: "3.14", tensorflow: "2.22" }
          - { os: ubuntu-24.04-arm, python: "3.11", tensorflow: "2.22" }
          # The other folders compile ops and confine processes with Linux's tools.
          - os: macos-latest
            python: "3.11"
            tensorflow: "2.22"
            folders: "{core,eager,program,values}"
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install ".[test]" "tensorflow==${{ matrix.tensorflow }}.*"
      - run: genop doctor
      - run: pytest -n auto --dist loadfile -m "not sweep" tests/runtime/${{ matrix.folders }}

  # The same, on the oldest TensorFlow, a standalone library and the lowest versions.
  compat:
    strategy:
      fail-fast: false
      matrix:
        target: [wheel-2.15, conda-2.19, lowest]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: make generate
      - run: tools/compat.sh ${{ matrix.target }}
