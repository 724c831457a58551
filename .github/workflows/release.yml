# A tag such as v0.2.0 builds the binaries and wheels, and drafts a release with them.
# The wheels go to PyPI only where the repository variable PUBLISH_TO_PYPI is `true`.
name: Release

on:
  push:
    tags: ["v[0-9]+.*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {os: macos-15, target: aarch64-apple-darwin}
          - {os: windows-2022, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          # pyproject.toml adds the iceberg feature.
          args: --profile dist --out wheels
      - name: Install the wheel, and run both main commands and the module
        run: |
          python -m pip install --no-index --find-links wheels cvc-cli
          cvc validate contracts/orders-1.0.0.yaml fixtures/orders.csv
          cvc diff contracts/orders-1.0.0.yaml contracts/orders-2.0.0.yaml
          python -c 'import cvc; cvc.validate("contracts/orders-1.0.0.yaml", "fixtures/orders.csv").raise_for_failure()'
      - name: Archive the wheel's binary
        env:
          NAME: cvc-${{ matrix.target }}
        run: |
          python -m zipfile --extract wheels/*.whl unpacked
          mkdir "$NAME" archives
          cp unpacked/*.data/scripts/cvc* README.md LICENSE "$NAME"
          chmod +x "$NAME"/cvc*
          tar -czf "archives/$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            wheels
            archives

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mv wheels/* archives
          cd archives
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./* ../SHA256SUMS

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: draft
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
