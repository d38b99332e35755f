name: Build

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The sdist, and from it the wheel without the extension, which suits any platform.
  pure:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build
        env:
          CC: "false"
      - run: pipx run twine check --strict dist/*
      - uses: actions/upload-artifact@v4
        with:
          name: dist-pure
          path: dist/

  # The extension uses the stable ABI, so one wheel serves every Python of a platform.
  compiled:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: cp311-manylinux_* cp311-macosx_arm64
          CIBW_TEST_EXTRAS: cpu
          CIBW_TEST_COMMAND: genop doctor && python {project}/examples/top_k.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist/
