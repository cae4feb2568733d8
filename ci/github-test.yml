# This repository's own checks. .github/workflows/test.yml is a copy, as GitHub follows no link.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - run: apt-get -qq update && apt-get -qq -y install git ca-certificates curl bzip2
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: |
          git config --system --add safe.directory "$PWD"
          .ci/run
