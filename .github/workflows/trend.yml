name: Benchmark history

on:
  push:
    branches: [main]

permissions:
  contents: write

# One run at a time appends to the branch.
concurrency:
  group: ${{ github.workflow }}

jobs:
  trend:
    runs-on: ubuntu-latest
    timeout-minutes: 60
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
      - run: mvn -B -ntp -q package -DskipTests
      - name: Check out the history, or start it
        run: |
          branch=$(git ls-remote --heads origin benchmark-history)
          if [ -n "$branch" ]; then
            git fetch -q --depth 1 origin benchmark-history
            git worktree add -q -B benchmark-history history FETCH_HEAD
          else
            git worktree add -q --detach history
            git -C history switch -q --orphan benchmark-history
          fi
      - name: Measure
        # The rows of the pull-request gate. A benchmark that fails exits with 1, and trend reports it.
        run: |
          java -jar target/benchmarks.jar 'StrategyBenchmark|OverheadBenchmark|BlockingCostBenchmark' \
            -p contender=pool,sharedLimit,blockingMap \
            -rf json -rff "history/$(date -u +%Y%m%d-%H%M%S)-${GITHUB_SHA:0:10}.json" || [ $? -eq 1 ]
      - name: Keep the result
        working-directory: history
        run: |
          git add -- '*.json'
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -q -m "Add the results of ${GITHUB_SHA:0:10}"
          git push -q origin benchmark-history
      - name: Judge the history
        # The first result has nothing to be compared with.
        run: |
          if [ "$(find history -name '*.json' ! -name '*.env.json' | wc -l)" -gt 1 ]; then
            java -jar target/gate.jar trend history/*.json --format markdown -o trend.html >>"$GITHUB_STEP_SUMMARY"
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: trend
          path: trend.html
          if-no-files-found: ignore
