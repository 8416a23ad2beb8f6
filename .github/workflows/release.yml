name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: tests/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, os: ubuntu-24.04 }
          - { target: linux-arm64, os: ubuntu-24.04-arm }
          - { target: linux-x64-musl, os: ubuntu-24.04 }
          - { target: linux-arm64-musl, os: ubuntu-24.04-arm }
          - { target: darwin-x64, os: macos-15-intel }
          - { target: darwin-arm64, os: macos-15 }
          - { target: windows-x64, os: windows-2025 }
          - { target: windows-arm64, os: windows-11-arm }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      UNBOUND_AGY_TEST_RELEASE: dist/release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        env:
          TARGET: ${{ matrix.target }}
          GATEWAY_URL: ${{ vars.GATEWAY_URL }}
          BACKEND_URL: ${{ vars.BACKEND_URL }}
        run: |
          bun=$(sh compile/pinned-bun.sh)
          "$bun" install --frozen-lockfile
          "$bun" compile/release.ts --target "$TARGET" \
            --release-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" \
            ${GATEWAY_URL:+--gateway-url "$GATEWAY_URL"} ${BACKEND_URL:+--backend-url "$BACKEND_URL"}
      - name: Sign, ad hoc unless the secrets are set
        if: runner.os == 'macOS'
        env:
          MACOS_CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          MACOS_CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: compile/sign-macos.sh dist/release
      - name: Smoke test
        if: ${{ !endsWith(matrix.target, 'musl') }}
        run: |
          "$(sh compile/pinned-bun.sh)" test tests/e2e/release-smoke.test.ts
      - name: Smoke test on Alpine
        if: endsWith(matrix.target, 'musl')
        run: |
          docker run --rm -i -e UNBOUND_AGY_TEST_RELEASE -v "$PWD:/checkout" -w /checkout alpine:3 sh -e <<'SCRIPT'
          apk add bash curl libgcc libstdc++ npm
          "$(sh compile/pinned-bun.sh)" test tests/e2e/release-smoke.test.ts
          SCRIPT
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist/release
          compression-level: 0
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: parts
      - name: Join the targets into one folder
        run: |
          mkdir release
          cp parts/*/*.gz parts/linux-x64/install.* release
          sort -u -k2 parts/*/SHA256SUMS >release/SHA256SUMS
          cd release && sha256sum --check --strict SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: release/*
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          case $GITHUB_REF_NAME in *-*) set -- --prerelease ;; esac
          gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes "$@"
