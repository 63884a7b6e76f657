package dev.inflight.trend;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.record;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.gate.cli.CommandRunner;
import dev.inflight.gate.cli.GateMain;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** The inputs and the options of {@code trend}. */
class TrendCommandTest {
    private static final List<String> HASHES =
            List.of("f3a9c01", "0b77e2d", "9381726", "c04d1aa", "5e6f708", "a1b2c3d", "77aa001", "2d2d2e9");
    private static final String KEPT = createEntry("kept", 100);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"5, 1", "6, 0"})
    void theWindowSetsHowLongAStepFails(int stepAge, int defaultExitCode) throws IOException {
        writeResults(20, "%02d"::formatted, run -> createEntry("m", run < 20 - stepAge ? 100 : 150));
        assertThat(runOnDirectory(defaultExitCode)).contains("step of 1.500× at " + (20 - stepAge));
        runOnDirectory(1, "--window", "6");
        runOnDirectory(0, "--window", "4");
        assertThat(runOnDirectory(2, "--window", "0")).contains("--window must be from 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%d", "build-%d-results", "v1.%d.0", "%d/results"})
    void alphabeticalArgumentsAreOrderedByTheirNumbers(String format) throws IOException {
        writeResults(12, run -> format.formatted(run + 1), run -> createEntry("m", run < 9 ? 100 : 150));
        assertThat(runOnDirectory(1)).contains("step of 1.500×", "ordered by the numbers in their names");
    }

    @Test
    void anOrderThatIgnoresPunctuationIsAlphabeticalToo() throws IOException {
        writeResults(12, run -> String.valueOf(run + 1), run -> createEntry("m", run < 9 ? 100 : 150));
        assertThat(runTrend(1, resolveResults("10 11 12 1 2 3 4 5 6 7 8 9"))).contains("step of 1.500× at 10");
    }

    @Test
    void anyOtherOrderIsTheUsers() throws IOException {
        writeResults(3, String::valueOf, run -> createEntry("m", run == 0 ? 150 : 100));
        assertThat(runTrend(1, resolveResults("2 1 0"))).contains("step of 1.500× at 0");
    }

    @Test
    void namesWithoutNumbersKeepTheirOrder() throws IOException {
        writeResults(2, List.of("base", "new")::get, run -> createEntry("m", run == 0 ? 100 : 150));
        assertThat(runOnDirectory(1)).contains("step of 1.500× at new").doesNotContain("Warning");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s", "jmh-%s", "%s/results", "jdk25-%s"})
    void bareHashesInAlphabeticalOrderAreRejected(String format) throws IOException {
        writeResults(8, run -> format.formatted(HASHES.get(run)), _ -> KEPT);
        assertThat(runOnDirectory(2)).hasLineCount(1).contains("commit hash");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%2$s-%1$d", "%1$d-%2$s"})
    void theDigitsOfAHashAreNoNumber(String format) throws IOException {
        writeResults(
                8, run -> format.formatted(run + 5, HASHES.get(run)), run -> createEntry("m", run < 7 ? 100 : 150));
        assertThat(runOnDirectory(1)).contains("step of 1.500× at " + format.formatted(12, HASHES.getLast()));
    }

    @Test
    void runRecordsOrderHashesByDateAndTime() throws IOException {
        writeResults(8, HASHES::get, run -> createEntry("m", run < 6 ? 100 : 150));
        for (int run = 0; run < 8; run++) {
            record(
                    directory.resolve(HASHES.get(run) + ".json"),
                    "\"complete\": true, \"environment\": {\"date\": \"2026-03-0%d\", \"time\": \"1%d:00:00Z\"}"
                            .formatted(1 + run / 2, run % 2));
        }
        Files.createFile(directory.resolve("ffffff0.json"));
        assertThat(runOnDirectory(1)).contains("step of 1.500× at 77aa001", "ffffff0.json: the file is empty");
    }

    @Test
    void hashesOfOneDayHaveNoKnownOrder() throws IOException {
        writeResults(3, run -> "2026030" + (1 + run / 2) + "-" + HASHES.get(run), _ -> KEPT);
        assertThat(runOnDirectory(0)).contains("the order of some results is unknown");
    }

    @Test
    void aLostRowFailsOnceUnlessItIsAccepted() throws IOException {
        writeResults(4, String::valueOf, run -> run < 3 ? KEPT + "," + createEntry("lost", 100) : KEPT);
        assertThat(runOnDirectory(1)).startsWith("Failed: 1 missing, 1 unchanged.");
        runOnDirectory(1, "--allow-missing=other");
        runOnDirectory(0, "--allow-missing=lost");
        assertThat(runOnDirectory(0, "--allow-missing")).startsWith("Passed");

        file(directory.resolve("4.json"), KEPT);
        assertThat(runOnDirectory(0)).startsWith("Passed: 1 unchanged, 1 removed.");
    }

    @Test
    void aLatestResultWithNoEarlierRowNeedsAllowMissing() throws IOException {
        writeResults(3, String::valueOf, run -> createEntry(run < 2 ? "before" : "renamed", 100));
        assertThat(runOnDirectory(2)).contains("nothing matches");
        assertThat(runOnDirectory(0, "--allow-missing")).contains("1 added, 1 removed");
    }

    @Test
    void lostBytesPassAndALostRequestedMetricFails() throws IOException {
        String metrics = "\"secondaryMetrics\": {\"gc.alloc.rate.norm\": %s, \"errors\": %s}"
                .formatted(metric("B/op", 24), metric("#", 3));
        writeResults(3, String::valueOf, run -> run < 2 ? with(KEPT, metrics) : KEPT);
        runOnDirectory(0);
        assertThat(runOnDirectory(1, "--metric", "errors")).startsWith("Failed: 1 missing");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRecordedFailureIsNeverAccepted(boolean hasOtherRow) throws IOException {
        writeResults(
                3, String::valueOf, run -> run < 2 ? KEPT + "," + createEntry("crash", 100) : hasOtherRow ? KEPT : "");
        record(directory.resolve("2.json"), "\"complete\": true, \"failed\": {\"a.B.crash\": \"it threw\"}");
        assertThat(runOnDirectory(1, "--allow-missing")).contains("a.B.crash failed: it threw", "missing");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "[]", "[{\"benchmark\": ", "<html>"})
    void anUnreadableOldFileIsNamedAndAStepBesideItHasARange(String content) throws IOException {
        writeResults(10, "r%d"::formatted, run -> createEntry("m", run < 7 ? 100 : 150));
        Files.writeString(directory.resolve("r7.json"), content);
        assertThat(runOnDirectory(1)).contains("r7.json: ", "step of 1.500× at one of r7 to r8");
        assertThat(parseJson(runOnDirectory(1, "--format", "json"))
                        .at("/rows/0/changePoints/0/fromCommit")
                        .asString())
                .isEqualTo("r7");

        Files.writeString(directory.resolve("r9.json"), content);
        assertThat(runOnDirectory(2)).contains("r9.json: ");
    }

    @Test
    void aRowIsLostSinceTheLastReadableResult() throws IOException {
        writeResults(3, String::valueOf, run -> run == 0 ? KEPT + "," + createEntry("lost", 100) : KEPT);
        Files.writeString(directory.resolve("1.json"), "");
        assertThat(runOnDirectory(1)).startsWith("Failed: 1 missing");
    }

    @Test
    void dataJsGivesCommitsParametersThreadsAndDirection() throws IOException {
        String name = "a.B.m ( {\\\"size\\\":\\\"1 ( x )\\\"} )";
        Path data = writeDataJs(createSuite("JMH", 20, name, "ops/s", run -> run < 17 ? 300 : 200));

        JsonNode row = parseJson(runTrend(1, List.of(data.toString(), "--format", "json")))
                .at("/rows/0");
        assertThat(row.toString())
                .contains("\"benchmark\":\"a.B.m\",\"mode\":\"thrpt\",\"threads\":2,\"params\":{\"size\":\"1 ( x )\"}");
        assertThat(row.at("/changePoints/0/commit").asString()).isEqualTo("c17");
    }

    @Test
    void anEntryThatDataJsRepeatsIsOneResult() throws IOException {
        String entries = IntStream.range(0, 20)
                .mapToObj(index -> createDataEntry(index / 2, "a.B.m", "ns/op", 100))
                .collect(Collectors.joining(","));
        assertThat(runTrend(0, List.of(writeDataJs("\"JMH\": [" + entries + "]").toString())))
                .contains("10 results");
    }

    @Test
    void theSuitesOfDataJsAreJudgedTogetherAndOneMayLag() throws IOException {
        Path data = writeDataJs(
                createSuite("JDK 21", 20, "a.B.m", "ns/op", _ -> 100),
                createSuite("JDK 25", 19, "a.B.m", "ns/op", run -> run < 16 ? 50 : 80),
                createSuite("Retired", 13, "a.B.m", "ns/op", run -> Math.pow(1.1, run)),
                createSuite("Python", 20, "test_parse", "iter/sec", _ -> 100));
        assertThat(runTrend(1, List.of(data.toString())))
                .startsWith("Failed: ")
                .contains("1 regression, 1 unchanged, 1 removed.", "20 results", "JDK 25", "'iter/sec'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                 | one data.js
            [{"benchmark": "a.B.m"}]                           | one data.js
            window.BENCHMARK_DATA = {"entries": {"JMH": [{"com | cut off
            window.BENCHMARK_DATA = {"entries": {"JMH": []}}   | but got 0
            """)
    void anUnusableDataJsIsRejectedInOneLine(String content, String cause) throws IOException {
        Path data = Files.writeString(directory.resolve("data.js"), content);
        assertThat(runTrend(2, List.of(data.toString())))
                .hasLineCount(1)
                .contains(cause)
                .doesNotContain("bug");
    }

    @Test
    void aHistoryMayHaveTwentyThousandResults() throws IOException {
        Path data = writeDataJs(createSuite("JMH", 20_000, "a.B.m", "ns/op", run -> run < 19_997 ? 100 : 150));
        assertThat(runTrend(1, List.of(data.toString()))).contains("step of 1.500× at c19997");
        writeDataJs(createSuite("JMH", 20_001, "a.B.m", "ns/op", _ -> 100));
        assertThat(runTrend(2, List.of(data.toString()))).contains("2 to 20,000 results");
    }

    @Test
    void aChartIsTheTargetOfItsLinkAndNamesItsDirectionAndCommits() throws IOException {
        writeResults(4, "2026-03-0%d-nightly-results"::formatted, _ -> KEPT + "," + entry("t", "ops/s", 5, 5));
        Path page = directory.resolve("trend.html");
        runOnDirectory(0, "-o", page.toString());
        assertThat(page)
                .content()
                .contains("href=\"#to-B.t+thrpt\"", "<figure class=\"lines\" id=\"to-B.t+thrpt\"><figcaption>B.t")
                .contains("ns/op; lower is better", "ops/s; higher is better", ">2026-03-03</text>");
    }

    private static String createEntry(String method, double nanos) {
        return entry(method, "ns/op", nanos * 0.999, nanos, nanos * 1.001);
    }

    private void writeResults(int count, IntFunction<String> getName, IntFunction<String> createEntries)
            throws IOException {
        for (int run = 0; run < count; run++) {
            Path result = directory.resolve(getName.apply(run) + ".json");
            Files.createDirectories(result.getParent());
            file(result, createEntries.apply(run));
        }
    }

    private static String createDataEntry(int run, String name, String unit, double value) {
        return "{\"commit\": {\"id\": \"c" + run + "\"}, \"date\": " + run + ", \"tool\": \"jmh\", \"benches\": [{"
                + "\"name\": \"" + name + "\", \"value\": " + value + ", \"unit\": \"" + unit + "\","
                + " \"extra\": \"iterations: 5\\nforks: 3\\nthreads: 2\"}]}";
    }

    private static String createSuite(String suite, int count, String name, String unit, IntToDoubleFunction getValue) {
        return IntStream.range(0, count)
                .mapToObj(run -> createDataEntry(run, name, unit, getValue.applyAsDouble(run)))
                .collect(Collectors.joining(",", "\"" + suite + "\": [", "]"));
    }

    private Path writeDataJs(String... suites) throws IOException {
        return Files.writeString(
                directory.resolve("data.js"),
                "window.BENCHMARK_DATA = {\"entries\": {" + String.join(",", suites) + "}};");
    }

    private List<String> resolveResults(String names) {
        return Stream.of(names.split(" "))
                .map(name -> directory.resolve(name + ".json").toString())
                .toList();
    }

    private static JsonNode parseJson(String text) {
        return new ObjectMapper().readTree(text);
    }

    /** Passes the files as a shell expands a glob: in alphabetical order, and with the run records. */
    private String runOnDirectory(int expectedExitCode, String... options) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            Stream<String> names = files.map(Path::toString)
                    .filter(name -> name.endsWith(".json"))
                    .sorted();
            return runTrend(
                    expectedExitCode, Stream.concat(names, Stream.of(options)).toList());
        }
    }

    /** Returns standard output and standard error. */
    private static String runTrend(int expectedExitCode, List<String> arguments) {
        List<String> line = new ArrayList<>(arguments);
        line.addFirst("trend");
        StringWriter output = new StringWriter();
        int exitCode = CommandRunner.run(
                line.toArray(String[]::new),
                name -> GateMain.findCommand(name).orElseThrow(),
                new PrintWriter(output),
                new PrintWriter(output));
        assertThat(exitCode).as(output.toString()).isEqualTo(expectedExitCode);
        return output.toString();
    }
}
