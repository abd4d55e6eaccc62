name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # ./dev takes LLVM and ROCm from Debian.
      image: debian:12
      # The tests hide folders in mount namespaces, and run gdb.
      options: --privileged
      # torch and CUDA need more room than the runner has, so a step empties these.
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/share/dotnet:/unused/dotnet
    steps:
      - name: Prepare the runner
        run: |
          rm -rf /unused/android/* /unused/dotnet/*
          # Ubuntu would deny the tests their user namespaces.
          restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ -e "$restriction" ]; then echo 0 > "$restriction"; fi
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git make procps
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
