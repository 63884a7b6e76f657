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
  test:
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
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq nginx redis-server postgresql
      - run: bash .ci/test
