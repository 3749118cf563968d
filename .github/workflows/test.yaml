name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  lint-and-unit:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: make lint test-unit

  # The runner has Docker, so the local cluster is kind.
  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        tier: [integration, e2e]
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      # First, so that the cluster outlasts the tests and its logs can be kept.
      - run: make up
      - run: make test-${{ matrix.tier }}
      - name: Export the cluster's logs
        if: failure()
        run: .tools/kind/bin/kind export logs logs --name "$(.tools/kind/bin/kind get clusters)"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.tier }}
          path: logs
