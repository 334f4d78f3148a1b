# Copy this to .github/workflows/archrig.yml, and name your copy of archrig in the last step.
name: archrig

on:
  pull_request:
  push:
    branches: [main] # pull requests can read only this branch's cache and their own

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.target }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [ppc32, ppc64, sparcv9, i386, x86_64]
    steps:
      # Without git, the checkout would be a plain archive.
      - run: apt-get update -qq && apt-get install -qq -y --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - uses: OWNER/archrig/ci/github@main
        with:
          target: ${{ matrix.target }}
