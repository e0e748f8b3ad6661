name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      only-linux:
        type: boolean

permissions:
  contents: read

jobs:
  linux:
    name: Lint and test on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    env:
      TFBRIDGE_TOOLS: /home/runner/tfbridge-tools
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: tools/pulumi/go.mod
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        # Pinned, since each release brings new lints.
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: actions/cache@v5
        with:
          path: ${{ env.TFBRIDGE_TOOLS }}
          key: tools-${{ hashFiles('scripts/toolset/**', 'tools/**', 'testdata/providers/**', 'testdata/static/**') }}
          restore-keys: tools-
      - name: Let a test make its own network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/lint
      - run: scripts/test --no-fail-fast
      - run: scripts/example

  # The integration tests' tools exist for Linux only. These systems run the unit tests, then deploy a real provider.
  portable:
    if: ${{ !inputs.only-linux }}
    name: Test on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: Swatinem/rust-cache@v2
      - uses: pulumi/actions@v6
      - run: cargo test --locked --lib
      - run: cargo build --locked
      - name: Install a provider from the public registry and deploy with it
        env:
          PULUMI_CONFIG_PASSPHRASE: test
          PULUMI_BACKEND_URL: file://.
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          plugin=$PWD/target/debug/pulumi-resource-tfbridge
          if [[ $RUNNER_OS == Windows ]]; then plugin+=.exe; fi
          pulumi plugin install resource tfbridge "$version" --file "$plugin"
          cd "$(mktemp -d)"
          printf 'name: smoke\nruntime: yaml\nresources:\n  pet:\n    type: random:Pet\n' >Pulumi.yaml
          pulumi stack init test
          pulumi package add "tfbridge@$version" hashicorp/random '~> 3.6'
          pulumi up --yes
          pulumi preview --expect-no-changes
          pulumi destroy --yes
          if [[ $RUNNER_OS == Windows ]]; then running=$(tasklist); else running=$(ps -axo comm); fi
          if grep terraform-provider <<<"$running"; then
            echo "a provider outlived Pulumi" >&2
            exit 1
          fi
