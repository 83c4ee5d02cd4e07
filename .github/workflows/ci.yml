name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2  # the program alone: make builds the environment
      - name: Fetch the public data
        run: make data
      - name: Lint and test
        run: bash .ci/run
        env:
          HANABI_REQUIRE_ALL: "1"
