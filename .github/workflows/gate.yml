name: Benchmarks

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - name: Put Maven 3.10 on the PATH
        run: |
          maven=$(bash .ci/find-maven "$RUNNER_TEMP/maven")
          dirname "$maven" >>"$GITHUB_PATH"
      - uses: ./.github/actions/gate
        with:
          # Our code only: a change here cannot slow a peer.
          benchmarks: StrategyBenchmark|OverheadBenchmark|BlockingCostBenchmark
          # sharedLimit is a job on a SharedLimit, and blockingMap a job of Blocking.of.
          arguments: -p contender=pool,sharedLimit,blockingMap
