name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  wheel:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, flags: --zig --compatibility manylinux_2_28 --sdist }
          - { os: ubuntu-24.04-arm, flags: --zig --compatibility manylinux_2_28 }
          - { os: macos-15, flags: "" }
          - { os: windows-2025, flags: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup update --no-self-update stable
      - run: pip install -r scripts/release-requirements.txt
      - run: maturin build --release --strip --manifest-path python/Cargo.toml --out dist ${{ matrix.flags }}
      - name: Install the wheel, and run its shell
        run: |
          pip install dist/*.whl
          ragged -q -c 'SELECT list_diff([8, 3, 8, 5], [3])' | grep -F '[8, 8, 5]'
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist
