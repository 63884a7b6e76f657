name: JMH gate
description: Runs the JMH benchmarks of a change against its base on one runner, and fails on a regression.

inputs:
  build:
    description: The command that builds the JMH jar. It runs once in the base and once in the change.
    default: mvn -B -ntp -q package -DskipTests
  jar:
    description: The JMH jar that the build creates. A * may stand for a version.
    default: target/benchmarks.jar
  benchmarks:
    description: A regular expression that selects the benchmarks. The default is all of them.
    default: ""
  threshold:
    description: The smallest slowdown that counts, in percent.
    default: "5"
  arguments:
    description: More options for ab and JMH, quoted as in a shell, such as -wi 3 -w 1s -i 3 -r 1s.
    default: ""
  base:
    description: >-
      A commit, whose merge base with the checkout is BASE. For a pull request, the default is its target branch. For
      other events it is the first parent of the commit that is checked out.
    default: ""
  working-directory:
    description: The project's directory in the checkout.
    default: .
  accept-label:
    description: A pull request with this label is still judged, but its verdict does not fail the job.
    default: accept-benchmarks
  artifact:
    description: The name under which both sides' JSON is uploaded. Each job of a matrix needs its own.
    default: ab-json

runs:
  using: composite
  steps:
    # For the gate alone: JAVA_HOME, PATH, MAVEN_ARGS and the Maven settings of the job do not change.
    - id: gate-jdk
      uses: actions/setup-java@v6
      with:
        distribution: temurin
        java-version: 25
        set-default: false
        settings-path: ${{ runner.temp }}/inflight-maven-settings
        show-download-progress: true
        problem-matcher: false
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INFLIGHT_JAVA_HOME: ${{ steps.gate-jdk.outputs.path }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_JAR: ${{ inputs.jar }}
        GATE_BENCHMARKS: ${{ inputs.benchmarks }}
        GATE_THRESHOLD: ${{ inputs.threshold }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_BASE: ${{ inputs.base }}
        GATE_EVENT_BASE_SHA: ${{ github.event.pull_request.base.sha }}
        GATE_EVENT_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        GATE_ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, inputs.accept-label) }}
      run: bash "$GITHUB_ACTION_PATH/step"
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/inflight-ab/*.json
        if-no-files-found: ignore
