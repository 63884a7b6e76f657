package dev.inflight.result;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JmhResultsTest {
    private static final String ROW = entry("m", "ns/op", 10, 12);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "'' | the file is empty",
                "[] | holds no benchmarks",
                "[{\"benchmark\": \"a.B | cut off",
                "[ | cut off",
                "Benchmark,Mode | not JSON",
                "{\"rows\": []} | not a JMH result",
                "[1, 2] | not a JMH result",
                "[] [] | more follows"
            })
    void anUnusableFileIsNamedWithItsCause(String text, String cause) throws IOException {
        Path file = Files.writeString(directory.resolve("bad.json"), text);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> JmhResults.read(file))
                .withMessageStartingWith(file.toString())
                .withMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void aByteOrderMarkChangesNothing(Charset charset) throws IOException {
        Path file = Files.write(directory.resolve("a.json"), ("\uFEFF[" + ROW + "]").getBytes(charset));
        assertThat(JmhResults.read(file).rows().get(0).primary().forkMeans()).containsExactly(10.0, 12.0);
    }

    @Test
    void quotedNumbersAreNumbers() {
        String entry = """
                {"benchmark": "a.B.m", "mode": "avgt", "forks": 2, "measurementIterations": 1, "primaryMetric":
                 {"score": 11, "scoreUnit": "ns/op", "rawData": [[10], [12]]},
                 "secondaryMetrics": {"gc.alloc.rate.norm": {"score": 24, "scoreUnit": "B/op"}}}""";
        assertThat(readSingleRow(entry.replaceAll("\\d+", "\"$0\""))).isEqualTo(readSingleRow(entry));
    }

    @Test
    void sampleModeIsWeighedByCount() {
        Row row = readSingleRow("""
                {"benchmark": "a.B.m", "mode": "sample", "forks": 0, "measurementIterations": 2, "primaryMetric":
                 {"score": 2.5, "scoreUnit": "us/op", "rawDataHistogram": [[[[1.0, 2], [2.0, 1]], [[6.0, 1]]]]}}""");
        assertThat(row.primary().forkMeans()).containsExactly(2.5);
        assertThat(row.defect()).isNull();
    }

    @Test
    void secondaryMetricsMayBeOldRaggedOrText() {
        Row row = readSingleRow(with(ROW, """
                "secondaryMetrics": {
                 "·gc.alloc.rate.norm": {"score": 24, "scoreUnit": "B/op", "rawData": [[24, "NaN"], [], [24]]},
                 "·stack": {"score": "NaN", "scoreUnit": "---", "rawData": [["NaN"]]}}"""));
        assertThat(row.secondary()).containsOnlyKeys(Row.BYTES);
        assertThat(row.findMetric(Row.BYTES).orElseThrow().forkMeans()).containsOnly(24.0);
    }

    @Test
    void aDirectoryIsReadWholeAndARowMayBeInItOnce() throws IOException {
        file(directory.resolve("1.json"), ROW);
        file(Files.createDirectory(directory.resolve("shard")).resolve("2.json"), entry("n", "ns/op", 1));
        assertThat(JmhResults.read(directory).rows()).hasSize(2);
        file(directory.resolve("3.json"), ROW);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> JmhResults.read(directory))
                .withMessageContaining("is also in");
    }

    @Test
    void rowsWhoseParametersDifferOnlyInControlCharactersAreNumbered() {
        String row = with(ROW, "\"params\": {\"separator\": \"\"}");
        assertThat(JmhResults.read(file(directory.resolve("a.json"), row, row)).rows())
                .extracting(parsed -> parsed.key().toString())
                .containsExactly("B.m avgt separator=", "B.m avgt separator= #2");

        String other = entry("other", "ns/op", 1);
        for (String duplicates : new String[] {ROW + "," + ROW, row + "," + other + "," + row}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> JmhResults.read(file(directory.resolve("a.json"), duplicates)))
                    .withMessageContaining("is also in");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"many\"", "null", "[]", "{}", "1e99", "true"})
    void aCountOfTheWrongTypeIsNoInternalError(String value) throws IOException {
        Path results = file(directory.resolve("a.json"), ROW.replace("\"forks\": 2", "\"forks\": " + value));
        assertThat(JmhResults.read(results).rows()).hasSize(1);

        Files.writeString(RunRecord.getPathFor(results), "{\"formatVersion\": [" + value + "]}");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> JmhResults.read(results))
                .withMessageContaining("not a run record");
    }

    @Test
    void anUnfinishedRunKeepsItsRowsButIsNoResult() throws IOException {
        Path target = file(directory.resolve("latest.json"), entry("old", "ns/op", 1));
        ResultFile run = new ResultFile(target);
        run.begin(createRecord(false, 1));
        run.add(file(directory.resolve("fork"), ROW), key -> true);
        run.save(createRecord(false, 1));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> JmhResults.read(target))
                .withMessageContaining("did not finish");
        assertThat(directory.resolve("latest.json.previous"))
                .content(StandardCharsets.UTF_8)
                .contains("a.B.old");
        assertThat(JmhResults.read(ResultFile.getPartialPath(target)).rows()).hasSize(1);
        assertThat(JmhResults.read(directory).describeGaps()).containsExactly("the run did not finish");

        run.finish(createRecord(true, 1));
        assertThat(JmhResults.read(directory).describeGaps()).isEmpty();
    }

    @Test
    void aDirectoryThatLacksAShardSaysSo() throws IOException {
        createRecord(true, 2).writeBeside(file(directory.resolve("1.json"), ROW));
        assertThat(JmhResults.read(directory).describeGaps()).containsExactly("the directory holds 1 of 2 shards");
    }

    @ParameterizedTest
    @CsvSource({
        "2, commit, abc, ''",
        "2, commit, def, 'different commits: abc, def'",
        "2, preset, smoke, 'different presets: full, smoke'",
        "2, jdk, 25.0.1+8, 'different JDKs: 17, 25'",
        "2, jdk, 17.0.9+1, ''",
        "3, commit, abc, 'different numbers of shards: 2, 3'",
        "1, commit, abc, holds 1 of 2 shards"
    })
    void shardsMustBePartsOfOneRun(int shards, String property, String value, String gap) throws IOException {
        Map<String, String> first = Map.of("commit", "abc", "preset", "full", "jdk", "17.0.15+6");
        new RunRecord(true, 2, 2, 1, first, Map.of(), Map.of()).writeBeside(file(directory.resolve("2.json"), ROW));
        new RunRecord(true, 1, shards, 1, Map.of(property, value), Map.of(), Map.of())
                .writeBeside(file(directory.resolve("1.json"), entry("n", "ns/op", 1)));

        String gaps = String.join("; ", JmhResults.read(directory).describeGaps());
        assertThat(gaps).contains(gap);
        assertThat(gaps.isEmpty()).isEqualTo(gap.isEmpty());
    }

    @Test
    void aSecondRunCannotWriteAResultThatIsStillOpen() throws IOException {
        Path target = directory.resolve("latest.json");
        ResultFile first = new ResultFile(target);
        first.begin(createRecord(false, 1));
        first.add(file(directory.resolve("fork"), ROW), key -> true);
        first.save(createRecord(false, 1));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ResultFile(target).begin(createRecord(false, 1)))
                .withMessageContaining("another run is writing");
        assertThat(JmhResults.read(ResultFile.getPartialPath(target)).rows()).hasSize(1);

        first.finish(createRecord(true, 1));
        ResultFile second = new ResultFile(target);
        second.begin(createRecord(false, 1));
        second.finish(createRecord(true, 1));
        assertThat(directory.resolve("latest.json.previous")).content().contains("a.B.m");
    }

    @ParameterizedTest
    @CsvSource({
        "20, 10, 30, a b", // one thread each
        "15, 10, 30, a b", // three threads and one
        "10, 15, 30, ''" // counters that share the calls between them
    })
    void theMembersOfATimedGroupAverageToItsScore(double groupScore, double a, double b, String members) {
        String secondary = "\"secondaryMetrics\": {\"a\": %s, \"b\": %s, \"a:p0.50\": %<s}"
                .formatted(Fixtures.metric("ns/op", a), Fixtures.metric("ns/op", b));
        Row row = readSingleRow(
                with(entry("m", "ns/op", groupScore), secondary).replace("\"threads\": 1", "\"threads\": 4"));
        assertThat(String.join(" ", row.getMembers().keySet())).isEqualTo(members);
    }

    @ParameterizedTest
    @CsvSource({
        "avgt, 4, 4.25, reader=2.25 writer=10.25 hits=3.45 misses=6.84, reader writer",
        "avgt, 64, 3.25, reader=2.25 writer=10.25 hits=3.4567 misses=6.8413, reader writer",
        "ss, 6, 5, a=1.1 b=2.3 c=12.2, a b c",
        "avgt, 2, 2.25, bytes=0.01 misses=6.84, ''",
        "sample, 4, 2.798, reader=2.251 writer=10.491, reader writer",
        "thrpt, 4, 1.365, reader=1.27 writer=0.095 hits=0.877 misses=0.443, reader writer",
        "thrpt, 3, 1000000100.25, a=1e9 b=100 rare=0.25, a b rare",
        "thrpt, 2, 1e9, hits=6e8 misses=400000050, ''",
        "thrpt, 2, 1000, a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9 j=10 k=11 l=12 m=13, ''"
    })
    void countersAreNotMembers(String mode, int threads, double groupScore, String scores, String members) {
        String unit = mode.equals("thrpt") ? "ops/s" : "ms/op";
        String secondary = Stream.of(scores.split(" "))
                .map(score -> score.split("="))
                .map(score -> "\"" + score[0] + "\": " + Fixtures.metric(unit, Double.parseDouble(score[1])))
                .collect(Collectors.joining(", ", "\"secondaryMetrics\": {", "}"));
        Row row = readSingleRow(with(entry("m", unit, groupScore), secondary)
                .replace("avgt", mode)
                .replace("\"threads\": 1", "\"threads\": " + threads));
        assertThat(String.join(" ", row.getMembers().keySet())).isEqualTo(members);
    }

    @Test
    void runsOfOneRowJoinAsForksWithoutTheirPaths() throws IOException {
        ResultFile run = new ResultFile(directory.resolve("joined.json"));
        run.begin(createRecord(false, 1));
        for (double score : new double[] {10, 20, 60}) {
            String fork = with(
                    entry("m", "ns/op", score), "\"jvm\": \"/home/ada/bin/java\", \"jvmArgs\": [\"-Dx=/home/ada\"]");
            run.add(file(directory.resolve("fork"), fork), key -> true);
        }
        run.finish(createRecord(true, 1));

        Row row = JmhResults.read(directory.resolve("joined.json")).rows().get(0);
        assertThat(row.primary().forkMeans()).containsExactly(10.0, 20.0, 60.0);
        assertThat(row.primary().score()).isEqualTo(30);
        assertThat(directory.resolve("joined.json")).content().doesNotContain("ada");
    }

    @Test
    void aRecordOfFormatVersionOneOpensWhole() throws IOException {
        Path results = file(directory.resolve("a.json"), ROW);
        Files.writeString(directory.resolve("a.env.json"), """
                {"formatVersion": 1, "complete": true, "shard": 2, "shards": 3, "looks": 5,
                 "environment": {"cpu": "X"}, "failed": {"f": "threw"}, "skipped": {"s": "too new"}}""");
        assertThat(JmhResults.read(results).runs())
                .containsExactly(
                        new RunRecord(true, 2, 3, 5, Map.of("cpu", "X"), Map.of("f", "threw"), Map.of("s", "too new")));
    }

    @ParameterizedTest
    @CsvSource({
        "/home/ada/jdk/java, ~/jdk/java",
        "-Dx=/Users/ada -Dy=1, -Dx=~ -Dy=1",
        "C:\\Users\\Ada L\\jdk, ~\\jdk",
        "/root/data.csv, ~/data.csv",
        "/api/users/42, /api/users/42"
    })
    void homeDirectorysAreHidden(String text, String shown) {
        assertThat(HomeDirectoryRedactor.redact(text)).isEqualTo(shown);
    }

    private Row readSingleRow(String entry) {
        return JmhResults.read(file(directory.resolve("a.json"), entry)).rows().get(0);
    }

    private static RunRecord createRecord(boolean complete, int shards) {
        return new RunRecord(complete, 1, shards, 1, Map.of(), Map.of(), Map.of());
    }
}
