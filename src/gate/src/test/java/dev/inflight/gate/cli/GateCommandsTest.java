package dev.inflight.gate.cli;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GateCommandsTest {
    @TempDir
    Path directory;

    private final StringWriter errorOutput = new StringWriter();

    @ParameterizedTest
    @CsvSource({
        "BASE NEW, 1",
        "BASE NEW --allow-missing, 0",
        "--allow-missing BASE NEW, 0",
        "BASE NEW --allow-missing --format json, 0",
        "BASE NEW --allow-missing=renamed, 1",
        "BASE NEW --allow-missing renamed, 1",
        "--allow-missing renamed BASE NEW --allow-missing=crashed, 0",
        "BASE NEW --allow-missing=renamed|crashed, 0",
        "BASE NEW --allow-missing=(, 2",
        "BASE NEW --allow-missing=, 2"
    })
    void allowMissingTakesPatternsOrNone(String line, int exitCode) throws IOException {
        Map<String, String> files =
                Map.of("BASE", writeResult("base", "kept", "renamed", "crashed"), "NEW", writeResult("new", "kept"));
        String[] arguments = Arrays.stream(("compare " + line).split(" "))
                .map(argument -> files.getOrDefault(argument, argument))
                .toArray(String[]::new);
        assertThat(runCommand(arguments)).isEqualTo(exitCode);
    }

    @Test
    void aVerdictThatCannotBeWrittenIsNoPass() throws IOException {
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        PrintStream standardOutput = new PrintStream(closed, true, StandardCharsets.UTF_8);
        assertThat(captureError(new PrintWriter(standardOutput, true, StandardCharsets.UTF_8)))
                .contains("cannot write to standard output");
    }

    @Test
    void aBugIsNoRegression() throws IOException {
        PrintWriter buggy = new PrintWriter(new StringWriter()) {
            @Override
            public void print(String text) {
                throw new StackOverflowError();
            }
        };
        assertThat(captureError(buggy)).contains("a bug in inflight", "StackOverflowError");
    }

    @ParameterizedTest
    @CsvSource({
        "45, PT45S",
        "90s, PT1M30S",
        "30min, PT30M",
        "1.5h, PT1H30M",
        "'2 Hours', PT2H",
        "1ms, PT0.001S",
        "0, PT0S"
    })
    void theBudgetTakesTheseSpellings(String text, Duration expected) {
        assertThat(AbCommand.parseBudget(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "'', 'the command must be compare, ab, trend or report'",
        "plan, was 'plan'",
        "ab a.jar b.jar --budget soon, --budget must be a duration",
        "ab a.jar b.jar --budget=-1, --budget must be a duration",
        "ab a.jar b.jar --budget 25h, at most 24h",
        "compare FILE FILE --metric p99, -bm sample",
        "compare FILE FILE --metric :higher, --metric needs a name",
        "trend FILE, '2 to 20,000 results'",
        "trend FILE missing.json, missing.json: no such file",
        "trend FILE FILE --metric typo, no row has this metric",
        "trend FILE FILE -o FILE, could overwrite a result",
        "trend missing.json FILE FILE, missing.json: no such file",
        "report FILE --competitors typo -o page.html, --competitors must be method",
        "report FILE --metric p99 -o page.html, --metric needs --baseline"
    })
    void badInputExitsWithTwoAndOneLine(String line, String cause) throws IOException {
        assertThat(runCommand(line.replace("FILE", writeResult("same", "kept")).split(" ")))
                .isEqualTo(2);
        assertThat(errorOutput.toString()).hasLineCount(1).contains(cause).doesNotContain("Exception");
    }

    @Test
    void reportWritesAPageForAnyResult() throws IOException {
        String file = writeResult("result", "first", "second");
        Path page = directory.resolve("page.html");
        assertThat(runCommand("report", file, "--baseline", file, "-o", page.toString()))
                .isZero();
        assertThat(page).content().contains("Passed: 2 unchanged", "second");
    }

    @ParameterizedTest
    @CsvSource({"kind, kind=Array is fastest", "method, iterate is fastest"})
    void anOptionNamesTheCompetitors(String competitors, String expected) throws IOException {
        BiFunction<String, Double, String> createEntries =
                (method, nanos) -> with(entry(method, "ns/op", nanos, nanos), "\"params\": {\"kind\": \"Array\"}") + ","
                        + with(entry(method, "ns/op", 2 * nanos, 2 * nanos), "\"params\": {\"kind\": \"Linked\"}");
        Path result =
                file(directory.resolve("r.json"), createEntries.apply("add", 9.0), createEntries.apply("iterate", 1.0));
        Path page = directory.resolve("page.html");
        assertThat(runCommand("report", result.toString(), "--competitors", competitors, "-o", page.toString()))
                .isZero();
        assertThat(Files.readString(page).replace("&#x3D;", "=")).contains(expected);
    }

    private int runCommand(String... arguments) {
        return CommandRunner.run(
                arguments, GateMain::getCommand, new PrintWriter(new StringWriter()), new PrintWriter(errorOutput));
    }

    private String captureError(PrintWriter out) throws IOException {
        String file = writeResult("same", "kept");
        StringWriter err = new StringWriter();
        assertThat(CommandRunner.run(
                        new String[] {"compare", file, file}, GateMain::getCommand, out, new PrintWriter(err)))
                .isEqualTo(2);
        assertThat(err.toString()).hasLineCount(1);
        return err.toString();
    }

    private String writeResult(String name, String... methods) throws IOException {
        String entry = """
                {"benchmark": "a.B.%s", "mode": "avgt",
                 "primaryMetric": {"score": 1, "scoreUnit": "ns/op", "rawData": [[1], [1]]}}""";
        String json = Arrays.stream(methods).map(entry::formatted).collect(Collectors.joining(",", "[", "]"));
        return Files.writeString(directory.resolve(name), json).toString();
    }
}
