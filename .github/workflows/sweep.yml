name: Full sweep

on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - name: Put Maven 3.10 on the PATH
        run: |
          maven=$(bash .ci/find-maven "$RUNNER_TEMP/maven")
          dirname "$maven" >>"$GITHUB_PATH"
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq redis-server
      - run: mvn -B -ntp package -DskipTests
      - run: >
          java -jar target/benchmarks.jar --preset full
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} -rff shards/${{ matrix.shard }}.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shards/*.json

  report:
    needs: shard
    # A benchmark that fails is named in the report, beside all that did run.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - name: Put Maven 3.10 on the PATH
        run: |
          maven=$(bash .ci/find-maven "$RUNNER_TEMP/maven")
          dirname "$maven" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - run: mvn -B -ntp package -DskipTests
      - run: java -jar target/benchmarks.jar report shards -o report.html
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: report.html
