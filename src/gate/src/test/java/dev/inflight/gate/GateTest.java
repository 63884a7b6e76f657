package dev.inflight.gate;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.iterations;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.record;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.page.Block;
import dev.inflight.page.Markdown;
import dev.inflight.page.Text;
import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GateTest {
    private static final String STEADY = entry("m", "ns/op", 99, 100, 101);
    private static final String OTHER = entry("other", "ns/op", 99, 100, 101);

    @TempDir
    Path directory;

    private Gate gate = Fixtures.createGate(5);

    @Test
    void unitsAreConverted() {
        Finding finding = getWorstFinding(entry("m", "ns/op", 989, 990, 991), entry("m", "us/op", 1.099, 1.1, 1.101));
        assertThat(finding.estimate().ratio()).isCloseTo(1.111, within(0.001));
        assertThat(finding.estimate().ratio())
                .isStrictlyBetween(finding.estimate().low(), finding.estimate().high());
        assertThat(finding.verdict()).isEqualTo(Verdict.REGRESSION);
    }

    @Test
    void lessThroughputCostsMore() {
        String fast = entry("m", "ops/ms", 1.99, 2, 2.01);
        String slow = entry("m", "ops/s", 995, 1000, 1005);
        assertThat(getWorstFinding(fast, slow).estimate().ratio()).isCloseTo(2, within(1e-9));
        assertThat(getWorstFinding(slow, fast).verdict()).isEqualTo(Verdict.IMPROVEMENT);
    }

    @Test
    void aProvenChangeBelowTheThresholdPasses() {
        String before = entry("m", "ns/op", 100, 100.1, 100.2);
        String after = entry("m", "ns/op", 104, 104.1, 104.2);
        assertThat(compare(before, after).getExitCode()).isZero();
        gate = Fixtures.createGate(3);
        assertThat(compare(before, after).getExitCode()).isOne();
    }

    @Test
    void anUnprovenSlowdownIsUnclearAndFailsOnlyWhenLarge() {
        Comparison mild = compare(STEADY, entry("m", "ns/op", 95, 110, 130));
        assertThat(mild.findings().get(0).verdict()).isEqualTo(Verdict.UNCLEAR);
        assertThat(mild.findings().get(0).note()).matches("needs about \\d+ forks");
        assertThat(mild.getExitCode()).isZero();
        assertThat(compare(STEADY, entry("m", "ns/op", 90, 140, 200)).getExitCode())
                .isEqualTo(3);
    }

    @Test
    void oneForkProvesNothing() {
        assertThat(compare(STEADY, entry("m", "ns/op", 110)).getExitCode()).isEqualTo(3);
        assertThat(compare(STEADY, entry("m", "ns/op", 101)).getExitCode()).isZero();
    }

    @Test
    void bytesAreJudgedToo() {
        assertThat(compare(createAllocatingRow(0, 0, 0), createAllocatingRow(0.001, 0.003, 0.002))
                        .getExitCode())
                .isZero();
        Finding worst = compare(createAllocatingRow(0, 0, 0), createAllocatingRow(24, 24, 24))
                .findings()
                .get(0);
        assertThat(worst.metric().name()).isEqualTo("gc.alloc.rate.norm");
        assertThat(worst.verdict()).isEqualTo(Verdict.REGRESSION);
    }

    @Test
    void parametersMatchInAnyOrderAndThreadsTellRowsApart() {
        String before = with(STEADY, "\"params\": {\"a\": \"1\", \"b\": \"2\"}");
        String after = with(STEADY, "\"params\": {\"b\": \"2\", \"a\": \"1\"}");
        assertThat(compare(before, after + "," + after.replace("\"threads\": 1", "\"threads\": 4"))
                        .findings())
                .extracting(Finding::verdict)
                .containsExactly(Verdict.UNCHANGED, Verdict.ADDED);
    }

    @Test
    void aMissingRowFailsUnlessAllowedAndATruncatedRowAlways() {
        assertThat(compare(STEADY + "," + OTHER, STEADY).getExitCode()).isOne();
        gate = createGateAllowing(".");
        assertThat(compare(STEADY + "," + OTHER, STEADY).getExitCode()).isZero();
        Comparison truncated =
                compare(STEADY, STEADY.replace("\"measurementIterations\": 1", "\"measurementIterations\": 2"));
        assertThat(truncated.getExitCode()).isOne();
        assertThat(truncated.findings().get(0).note()).isEqualTo("NEW has 3 of its 6 iterations");
    }

    @Test
    void aRemovalComesBeforeAnUnclearRowUnlessItIsAccepted() {
        String noisy = entry("m", "ns/op", 80, 110, 150);
        assertThat(compare(STEADY + "," + OTHER, noisy).findings())
                .extracting(Finding::verdict)
                .containsExactly(Verdict.MISSING, Verdict.UNCLEAR);
        gate = createGateAllowing(".");
        assertThat(compare(STEADY + "," + OTHER, noisy).findings())
                .extracting(Finding::verdict)
                .containsExactly(Verdict.UNCLEAR, Verdict.MISSING);
    }

    @Test
    void nothingInCommonIsRejected() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> compare(STEADY, OTHER))
                .withMessageContaining("nothing matches");
    }

    @Test
    void differentSettingsAreWarnedOf() {
        assertThat(compare(STEADY, STEADY.replace("\"17\"", "\"25\"")).warnings())
                .containsExactly("jdkVersion differs: 17 in BASE, 25 in NEW");
    }

    @Test
    void theTextIsTheSameInEveryLocale() {
        Locale before = Locale.getDefault();
        Comparison comparison = compare(STEADY + "," + OTHER, OTHER + "," + entry("m", "ns/op", 1980, 2000, 2020));
        try {
            Locale.setDefault(Locale.GERMANY);
            assertThat(Text.render(createView(comparison).toBlocks(9)).replace(directory + File.separator, ""))
                    .isEqualTo("""
                    Failed: 1 regression, 1 unchanged.

                    BASE is base.json, and NEW is new.json.

                      benchmark  verdict     cost ratio  95% interval       base          new
                      B.m avgt   regression       20.0×  19.6 to 20.5  100 ns/op  2,000 ns/op

                    The smallest slowdown that this run could detect, with 80% power, is 7.3% in the median row and 7.3% in the noisiest, B.other avgt.

                    Scores are geometric means over forks. A cost ratio above 1× is worse, and a change below the threshold of 5% does not count.

                    Rerun the regressions with:

                      java -jar x.jar '^a\\.B\\.m$' -bm avgt -t 1

                    1 row is unchanged.
                    """);
        } finally {
            Locale.setDefault(before);
        }
    }

    @Test
    void usersTextStaysTextAndHomeDirectoriesStayPrivate() {
        String params = "\"params\": {\"p\": \"<b>|it's $(x)\\n\", \"q\": \"/home/ada/in\"}";
        ComparisonView view =
                createView(compare(with(STEADY, params), with(entry("m", "ns/op", 199, 200, 201), params)));
        assertThat(Markdown.render(view.toBlocks(9)))
                .contains("p=&lt;b&gt;\\|it's \\$(x)  q=\\~/in**", "-p 'p=<b>|it'\\''s $(x) '")
                .doesNotContain("ada");
        assertThat(view.toJson()).doesNotContain("ada");
    }

    @Test
    void anOutlierInOneForkNeitherMasksNorMimicsASlowdown() {
        String spiked = iterations("ns/op", "[100, 101, 900], [101, 100, 102], [99, 100, 101]");
        String steady = iterations("ns/op", "[100, 101, 102], [101, 100, 102], [99, 100, 101]");
        Finding slower =
                getWorstFinding(spiked, iterations("ns/op", "[120, 121, 122], [121, 120, 122], [119, 120, 121]"));
        assertThat(slower.verdict()).isEqualTo(Verdict.REGRESSION);
        assertThat(slower.note()).isEqualTo("the best iterations' ratio is 1.201×");
        assertThat(compare(steady, spiked).getExitCode()).isZero();
    }

    @Test
    void theBestIterationOfAThroughputIsItsHighest() {
        assertThat(getWorstFinding(
                                iterations("ops/s", "[10, 100], [100, 101], [99, 60]"),
                                iterations("ops/s", "[80, 79], [81, 80], [79, 78]"))
                        .verdict())
                .isEqualTo(Verdict.REGRESSION);
    }

    @Test
    void aStallInEveryForkIsARegressionButASteadierMeanIsNot() {
        String steady = iterations("ns/op", "[100, 101, 102], [101, 100, 102], [99, 100, 101]");
        assertThat(compare(steady, iterations("ns/op", "[100, 350, 102], [101, 100, 355], [345, 100, 101]"))
                        .getExitCode())
                .isOne();
        assertThat(getWorstFinding(iterations("ns/op", "[70, 101, 132], [71, 100, 132], [69, 100, 131]"), steady)
                        .verdict())
                .isEqualTo(Verdict.UNCHANGED);
    }

    @Test
    void stallsThatDoubleTheMeanStopTheBuildEvenIfUnproven() {
        String steady = iterations("ns/op", "[100, 101], [101, 100], [99, 100]");
        assertThat(compare(steady, iterations("ns/op", "[100, 170], [101, 400], [1200, 100]"))
                        .getExitCode())
                .isEqualTo(3);
    }

    @Test
    void aRowThatLooksFasterButIsUnprovenIsUnclearAndPasses() {
        for (String faster : List.of(entry("m", "ns/op", 20, 50, 125), entry("m", "ns/op", 50))) {
            assertThat(getWorstFinding(STEADY, faster).verdict()).isEqualTo(Verdict.UNCLEAR);
            assertThat(compare(STEADY, faster).getExitCode()).isZero();
        }
    }

    @Test
    void interimAnalysesDivideTheSignificanceLevel() {
        String slower = entry("m", "ns/op", 106, 107, 108);
        assertThat(getWorstFinding(STEADY, slower).verdict()).isEqualTo(Verdict.REGRESSION);
        record(directory.resolve("new.json"), "\"complete\": true, \"looks\": 5");
        assertThat(getWorstFinding(STEADY, slower).verdict()).isEqualTo(Verdict.UNCLEAR);
    }

    @Test
    void eachMemberOfAGroupIsJudgedAndItsCountersAreNot() {
        Comparison comparison = compare(createGroup(1000, 30, 10), createGroup(1020, 10, 3));
        assertThat(comparison.findings())
                .extracting(finding -> finding.metric().name())
                .containsOnly("primary", "reader", "writer");
        assertThat(comparison.getFindings(Verdict.REGRESSION))
                .extracting(finding -> finding.metric().name())
                .containsExactly("writer");
        assertThat(Text.render(createView(comparison).toBlocks(9)))
                .contains("(writer)")
                .doesNotContain("-prof");
        assertThat(compare(createGroup(1000, 30, 10), createGroup(1000, 30, 10).replace("writer", "other"))
                        .getFindings(Verdict.MISSING))
                .extracting(finding -> finding.metric().name())
                .containsExactly("writer");
    }

    @Test
    void aPatternAcceptsTheRenamedRowsAndNoOther() {
        String small = with(STEADY, "\"params\": {\"size\": \"1\"}");
        String large = small.replace("\"1\"", "\"10\"");
        String base = String.join(",", small, large, OTHER);
        Comparison rejected = compare(base, large);
        assertThat(Text.render(createView(rejected).toBlocks(9)))
                .contains("--allow-missing='^a\\.B\\.m avgt size\\=1$|^a\\.B\\.other$'");

        gate = createGateAllowing(rejected.missingRowsPattern());
        assertThat(compare(base, large).getExitCode()).isZero();
        assertThat(compare(base, small).getExitCode()).as("size=10 crashed").isOne();
    }

    @Test
    void whatWasBrokenInBaseMayBeRepaired() {
        String truncated = OTHER.replace("\"measurementIterations\": 1", "\"measurementIterations\": 2");
        assertThat(compare(STEADY + "," + truncated, STEADY + "," + OTHER).getExitCode())
                .isZero();

        record(directory.resolve("base.json"), "\"complete\": true, \"failed\": {\"other\": \"threw\"}");
        for (String base : List.of(STEADY, "")) {
            Comparison repaired = compare(base, STEADY + "," + OTHER);
            assertThat(repaired.getExitCode()).isZero();
            assertThat(repaired.warnings()).containsExactly("In BASE, other failed: threw");
        }

        record(directory.resolve("new.json"), "\"complete\": true, \"failed\": {\"other\": \"threw\"}");
        assertThat(compare(STEADY, STEADY).failures()).containsExactly("In NEW, other failed: threw");
    }

    @Test
    void aRecordedFailureIsNoAcceptedRemoval() {
        gate = createGateAllowing(".");
        record(directory.resolve("new.json"), "\"complete\": true, \"failed\": {\"a.B.other\": \"threw\"}");
        Finding crashed = getWorstFinding(STEADY + "," + OTHER, STEADY);
        assertThat(crashed.verdict()).isEqualTo(Verdict.MISSING);
        assertThat(crashed.exitCode()).isOne();
    }

    @Test
    void twoResultsOfOneCommitAreWarnedOf() {
        String fields = "\"complete\": true, \"environment\": {\"commit\": \"%s\"}";
        record(directory.resolve("base.json"), fields.formatted("abc1234"));
        record(directory.resolve("new.json"), fields.formatted("abc1234"));
        assertThat(compare(STEADY, STEADY).warnings())
                .singleElement()
                .asString()
                .contains("same commit, abc1234");
        record(directory.resolve("new.json"), fields.formatted("def5678"));
        assertThat(compare(STEADY, STEADY).warnings()).isEmpty();
    }

    @Test
    void onlyALargeUnprovenSlowdownMayBeMuchSlower() {
        assertThat(getWorstFinding(STEADY, entry("m", "ns/op", 105.5)).note()).doesNotContain("much");
        assertThat(getWorstFinding(STEADY, entry("m", "ns/op", 130)).note()).startsWith("may be much slower");
    }

    @Test
    void aBaseThatStoppedEarlyFails() {
        for (String fields :
                List.of("\"complete\": false", "\"complete\": true, \"failed\": {\"x\": \"not run, by -foe\"}")) {
            record(directory.resolve("base.json"), fields);
            assertThat(compare(STEADY, STEADY).failures()).containsExactly("In BASE, the run did not finish");
        }
    }

    @Test
    void aFileWithoutRawDataIsJudgedByItsErrors() {
        // JMH's error for 99, 100 and 101.
        String withoutRawData = STEADY.replaceFirst("\\[\\[.*]]", "[]").replace("\"NaN\"", "18.2437");
        Comparison same = compare(withoutRawData, withoutRawData);
        assertThat(same.getExitCode()).isZero();
        assertThat(same.warnings()).singleElement().asString().contains("jmh.json.rawData");

        String slower = entry("m", "ns/op", 147, 150, 153);
        assertThat(getWorstFinding(withoutRawData, slower).verdict()).isEqualTo(Verdict.REGRESSION);
        assertThat(getWorstFinding(withoutRawData, slower).estimate().high())
                .isCloseTo(getWorstFinding(STEADY, slower).estimate().high(), within(1e-3));
    }

    @Test
    void theRerunCommandFindsAFileUnderAHomeDirectory() {
        String params = "\"params\": {\"file\": \"/home/ada/my ~ data.csv\"}";
        Finding finding = getWorstFinding(with(STEADY, params), with(entry("m", "ns/op", 199, 200, 201), params));
        assertThat(ShellCommands.formatRerun(finding, "/home/ada/x.jar"))
                .startsWith("java -jar \"$HOME\"/x.jar ")
                .endsWith("-p file=\"$HOME\"'/my ~ data.csv'");
    }

    @Test
    void thePageOpensWithTheVerdictMarksRegressionsAndFoldsTheUnchanged() {
        String noisy = entry("noisy", "ns/op", 80, 110, 150);
        Comparison comparison = compare(
                String.join(",", STEADY, OTHER, entry("noisy", "ns/op", 99, 100, 101)),
                String.join(",", entry("m", "ns/op", 199, 200, 201), OTHER, noisy));
        List<Block> blocks = createView(comparison).toBlocks(9);

        assertThat(blocks.get(0))
                .isEqualTo(new Block.Callout(Block.Tone.BAD, "Failed: 1 regression, 1 unclear, 1 unchanged."));
        assertThat(((Block.Table) blocks.get(2)).tones()).isEqualTo(Map.of(0, Block.Tone.BAD));
        assertThat(Text.render(blocks)).contains("B.noisy", "\"Unclear\" means").doesNotContain("B.other");
        assertThat(Markdown.render(blocks)).containsSubsequence("B.noisy", "<details>", "B.other", "</details>");
        assertThat(Text.render(createView(comparison).createExpandedBlocks())).contains("B.other");
        assertThat(Text.render(createView(comparison).toBlocks(0))).contains("B.m ", "1 more pass");
    }

    @ParameterizedTest
    @ValueSource(doubles = {1.5, 1.9, 2.05})
    void aLargeSlowdownNeverPassesHoweverNoisyTheRun(double ratio) {
        Function<Double, String> createRun = factor -> IntStream.range(0, 60)
                .mapToObj(row -> entry("m" + row, "ns/op", (row == 0 ? factor : 1) * 50, (row == 0 ? factor : 1) * 200))
                .collect(Collectors.joining(","));
        Comparison comparison = compare(createRun.apply(1.0), createRun.apply(ratio));
        assertThat(comparison.getExitCode()).isEqualTo(3);
        assertThat(comparison.findings().getFirst().note()).startsWith("may be much slower");

        gate = Fixtures.createGate(150);
        assertThat(compare(createRun.apply(1.0), createRun.apply(ratio)).getExitCode())
                .isZero();
    }

    @Test
    void anUnprovenSlowdownIsInTheFirstLineAndFailsOnRequest() {
        String slower = entry("m", "ns/op", 95, 110, 130);
        assertThat(Text.render(createView(compare(STEADY, slower)).toBlocks(9)))
                .startsWith("No regression is proven, but 1 row may be slower (1.108×): 1 unclear.");

        gate = new Gate(new Threshold(5), List.of(), List.of(), true);
        assertThat(compare(STEADY, slower).getExitCode()).isEqualTo(3);
        assertThat(compare(slower, STEADY).getExitCode())
                .as("unproven and faster")
                .isZero();
        assertThat(compare(STEADY, STEADY).getExitCode()).isZero();
    }

    @Test
    void theDetectableSlowdownIsDetectedAndHalfOfItIsNot() {
        Function<Double, String> createRow = factor -> entry("m", "ns/op", 90 * factor, 100 * factor, 110 * factor);
        String base = createRow.apply(1.0);
        double detectable = getWorstFinding(base, base).estimate().detectableRatio();
        assertThat(getWorstFinding(base, createRow.apply(detectable)).verdict()).isEqualTo(Verdict.REGRESSION);
        assertThat(getWorstFinding(base, createRow.apply(Math.sqrt(detectable))).verdict())
                .isEqualTo(Verdict.UNCLEAR);
    }

    @Test
    void theScoresShownGiveTheRatioInOneUnit() {
        Comparison comparison = compare(entry("m", "ms/op", 400, 900), entry("m", "ns/op", 100e6, 400e6));
        assertThat(Text.render(createView(comparison).toBlocks(9)))
                .containsSubsequence("0.333×", "600 ms/op", "200 ms/op");
    }

    @Test
    void forksWithoutRawDataAreNotCalledOneFork() {
        UnaryOperator<String> removeRawData = row ->
                row.replace("avgt", "sample").replaceFirst("\"rawData\": \\[\\[.*]]", "\"rawDataHistogram\": []");
        Comparison comparison =
                compare(removeRawData.apply(STEADY), removeRawData.apply(entry("m", "ns/op", 119, 120, 121)));
        assertThat(comparison.getExitCode()).isEqualTo(3);
        assertThat(Text.render(createView(comparison).toBlocks(9)))
                .contains("without raw data")
                .doesNotContain("one fork");
    }

    @Test
    void everyRowIsAddedIfBaseHasNoBenchmarks() {
        JmhResults empty = new JmhResults("empty", false, List.of(), List.of());
        Comparison comparison = gate.compare(empty, JmhResults.read(file(directory.resolve("new.json"), STEADY)));
        assertThat(comparison.findings()).extracting(Finding::verdict).containsExactly(Verdict.ADDED);
        assertThat(comparison.getExitCode()).isZero();
        assertThatIllegalArgumentException().isThrownBy(() -> gate.compare(empty, empty));
    }

    private static Gate createGateAllowing(String pattern) {
        return new Gate(new Threshold(5), List.of(Pattern.compile(pattern)), List.of(), false);
    }

    private static String createGroup(double reader, double writer, double counter) {
        String members = "\"secondaryMetrics\": {\"reader\": %s, \"writer\": %s, \"hits\": %s}"
                .formatted(
                        metric("ops/s", spreadForks(reader)),
                        metric("ops/s", spreadForks(writer)),
                        metric("ops/s", spreadForks(counter)));
        return with(entry("rw", "ops/s", spreadForks(reader + writer)), members)
                .replace("\"threads\": 1", "\"threads\": 2");
    }

    private static double[] spreadForks(double score) {
        return new double[] {score * 0.99, score, score * 1.01};
    }

    private static ComparisonView createView(Comparison comparison) {
        return new ComparisonView(comparison, "x.jar");
    }

    private static String createAllocatingRow(double... bytes) {
        return with(STEADY, "\"secondaryMetrics\": {\"gc.alloc.rate.norm\": " + metric("B/op", bytes) + "}");
    }

    private Finding getWorstFinding(String base, String next) {
        return compare(base, next).findings().get(0);
    }

    private Comparison compare(String base, String next) {
        return gate.compare(
                JmhResults.read(file(directory.resolve("base.json"), base)),
                JmhResults.read(file(directory.resolve("new.json"), next)));
    }
}
