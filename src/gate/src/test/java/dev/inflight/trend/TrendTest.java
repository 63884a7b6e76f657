package dev.inflight.trend;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.record;
import static dev.inflight.result.Fixtures.with;
import static dev.inflight.trend.Histories.analyzeHistory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.gate.Verdict;
import dev.inflight.gate.cli.CommandRunner;
import dev.inflight.gate.cli.GateMain;
import dev.inflight.page.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

class TrendTest {
    @TempDir
    Path directory;

    @Test
    void smallSlowdownsAddUpToOneDrift() {
        Trend trend = analyzeHistory(21, 1, (run, _) -> 100 * Math.pow(1.02, run));
        assertThat(trend.getExitCode()).isOne();
        assertThat(renderText(trend))
                .contains("regression", "100 ns/op", "149 ns/op", "drift of 1.486× from c0 to c20 (+2.00% per result)")
                .doesNotContain("step of");
    }

    @Test
    void aDriftThatStartsLateHasNoStep() {
        Trend trend = analyzeHistory(30, 1, (run, _) -> Math.pow(1.02, Math.max(0, run - 15)));
        assertThat(trend.rows().getFirst().fit().changes())
                .extracting(Change::kind)
                .containsExactly(Change.Kind.DRIFT);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4, 24})
    void aStepAtTheLatestResultFailsInAHistoryOfAnyLength(int runCount) {
        Trend trend = analyzeHistory(runCount, 3, (run, row) -> row == 1 && run == runCount - 1 ? 130 : 100);
        assertThat(trend.getExitCode()).isOne();
        assertThat(renderText(trend)).contains("step of 1.300× at c" + (runCount - 1));
    }

    @Test
    void aStepIsJudgedAgainstTheLevelBeforeItAndOnlyWhileItIsNew() {
        Histories.CostModel model = (run, _) -> run < 8 ? 200 : run < 16 ? 100 : 190;
        assertThat(findFailingRuns(30, count -> analyzeHistory(count, 1, model)))
                .containsExactly(16, 17, 18, 19, 20);
        assertThat(renderText(analyzeHistory(18, 1, model))).contains("1 regression", "100 ns/op  190 ns/op");
        assertThat(renderText(analyzeHistory(30, 1, model)))
                .startsWith("Passed: 1 unchanged.")
                .contains("step of 0.500× at c8; step of 1.900× at c16");
    }

    @Test
    void aStepThatIsFixedWithinTheWindowStopsFailing() {
        assertThat(findFailingRuns(
                        24, count -> analyzeHistory(count, 1, (run, _) -> run == 16 || run == 17 ? 150 : 100)))
                .containsExactly(16, 17);
    }

    @Test
    void withoutForksAStepInAShortHistoryNeedsThreeResultsUnlessItIsLarge() {
        assertThat(findFailingRuns(20, count -> analyzeHistory(count, 1, false, (run, _) -> run < 8 ? 100 : 150)))
                .containsExactly(10, 11, 12);
        assertThat(findFailingRuns(20, count -> analyzeHistory(count, 1, false, (run, _) -> run < 8 ? 300 : 790)))
                .containsExactly(8, 9, 10, 11, 12);
    }

    @Test
    void withoutForksAShortLevelIsNoBaseAndHidesNone() {
        assertThat(renderText(analyzeHistory(6, 1, false, (run, _) -> run < 2 ? 100 : 300)))
                .startsWith("No regression is proven");
        assertThat(analyzeHistory(18, 1, false, (run, _) -> run < 12 ? 100 : run < 15 ? 120 : 200)
                        .getExitCode())
                .isOne();
    }

    @Test
    void anOutlierOfOneRowMakesAnotherRowWaitForThreeResults() {
        Histories.CostModel model = (run, row) -> (row == 0 ? run == 5 : run >= 20) ? 130 : 100;
        assertThat(findFailingRuns(30, count -> analyzeHistory(count, 2, model)))
                .containsExactly(5, 22, 23, 24);
    }

    @Test
    void aRowThatStaysAtTheLevelOfItsOutliersHasStepped() {
        Histories.CostModel model = (run, _) -> run % 5 == 2 || run >= 25 ? 130 : 100;
        assertThat(renderText(analyzeHistory(25, 1, model))).contains("bimodal");
        assertThat(analyzeHistory(28, 1, model).getExitCode()).isOne();
    }

    @Test
    void aDriftThatHasEndedIsListedAndPasses() {
        Trend trend = analyzeHistory(30, 1, (run, _) -> Math.pow(1.02, Math.min(20, run)));
        assertThat(trend.getExitCode()).isZero();
        assertThat(renderText(trend)).contains("drift of 1.4");
    }

    @Test
    void aRowThatWasRemovedBeforeTheWindowIsCollapsed() {
        Trend trend =
                analyzeHistory(20, 3, (run, row) -> run < List.of(20, 17, 5).get(row) ? 1 : Double.NaN);
        assertThat(Text.render(new TrendView(trend).toBlocks(9)))
                .contains("B.m1", "2 rows are unchanged or long removed.")
                .doesNotContain("B.m2");
    }

    @Test
    void aSlopeThatNoiseExplainsIsNotUnclear() {
        assertThat(renderText(analyzeHistory(
                        24,
                        1,
                        (run, _) -> Math.pow(1.003, run)
                                * List.of(92, 100, 108, 96, 104).get(run * 2 % 5))))
                .startsWith("Passed");
    }

    @Test
    void aStepInsideAGapHasARange() {
        assertThat(renderText(analyzeHistory(12, 2, (run, row) -> row == 0 || run < 6 ? 1 : run < 9 ? Double.NaN : 2)))
                .contains("step of 2.00× at one of c6 to c9");
    }

    @Test
    void changesBelowTheThresholdAreNotListed() {
        assertThat(renderText(analyzeHistory(60, 1, (run, _) -> run == 10 || run >= 40 ? 104.8 : 100)))
                .doesNotContain("step of", "outlier of", "drift of");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void aRowThatAlternatesIsBimodalAndFailsOnlyAboveBothLevels(int period) {
        Histories.CostModel model = (run, _) -> (run / period % 2 == 0 ? 100 : 140) * (run < 64 ? 1 : 2);
        assertThat(renderText(analyzeHistory(64, 1, model)))
                .contains("bimodal, with levels 1.400× apart")
                .doesNotContain("step of", "outlier of");
        assertThat(findFailingRuns(67, count -> analyzeHistory(count, 1, model)))
                .filteredOn(run -> run >= 24)
                .containsExactly(64, 65, 66);
    }

    @Test
    void aRegressionThatWasFixedPassesAndIsListed() {
        Trend trend = analyzeHistory(24, 1, (run, _) -> run >= 8 && run < 16 ? 150 : 100);
        assertThat(trend.getExitCode()).isZero();
        assertThat(renderText(trend)).contains("step of 1.500× at c8; step of 0.667× at c16");
    }

    @Test
    void anOutlierIsNoChangePointAndMasksNone() {
        Trend trend = analyzeHistory(18, 1, (run, _) -> (run == 5 ? 300 : 100) * (run < 15 ? 1 : 1.15));
        assertThat(trend.getExitCode()).isOne();
        assertThat(renderText(trend)).contains("outlier of 3.00× at c5; step of 1.150× at c15");
    }

    @Test
    void aLevelThatAnEarlierOutlierReachedNeedsThreeResults() {
        Histories.CostModel model = (run, _) -> run == 5 || run >= 20 ? 130 : 100;
        assertThat(renderText(analyzeHistory(22, 1, model))).startsWith("No regression is proven");
        assertThat(analyzeHistory(23, 1, model).getExitCode()).isOne();
    }

    @Test
    void anImprovementAndAStepBelowTheThresholdPass() {
        Trend trend = analyzeHistory(16, 2, (run, row) -> run < 12 ? 100 : row == 0 ? 50 : 104);
        assertThat(trend.rows())
                .extracting(SeriesTrend::verdict)
                .containsExactly(Verdict.UNCHANGED, Verdict.IMPROVEMENT);
        assertThat(trend.geometricMean().getRatio()).isCloseTo(Math.sqrt(0.5 * 1.04), within(1e-6));
        assertThat(trend.getExitCode()).isZero();
    }

    @Test
    void rowsThatAreAddedOrRemovedMoveNeitherTheMeanNorTheExitCode() {
        Trend trend = analyzeHistory(12, 5, (run, row) -> switch (row) {
            case 0 -> 100;
            case 1 -> run < 6 ? Double.NaN : 1e6;
            case 2 -> run < 4 ? 10 : run < 8 ? 20 : Double.NaN;
            case 3 -> run % 2 == 0 ? Double.NaN : 5;
            default -> run < 11 ? Double.NaN : 7;
        });
        assertThat(trend.getExitCode()).isZero();
        assertThat(trend.geometricMean().getRatio()).isCloseTo(1, within(1e-9));
        assertThat(renderText(trend))
                .startsWith("Passed: 3 unchanged, 1 added, 1 removed.")
                .contains("added at c6", "step of 2.00× at c4; absent since c8");
    }

    @Test
    void aLatestResultWithNoEarlierRowIsRejected() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> analyzeHistory(2, 2, (run, row) -> run == row ? 1 : Double.NaN))
                .withMessageContaining("nothing matches");
    }

    @Test
    void everyFormatNamesTheCommitAndTheChangeOfEnvironment() throws IOException {
        writeHistory(run -> run < 5
                ? entry("m", "ops/ms", 1.99, 2, 2.01)
                : entry("m", "ops/s", 995, 1000, 1005).replace("\"17\"", "\"25\""));
        Path page = directory.resolve("trend.html");

        assertThat(runTrend(1, "-o", page.toString()))
                .contains("step of 2.00× at <c5> (another machine or JDK)", "2.00 ops/ms", "1.00 ops/ms")
                .contains("At <c5>, the JDK changed from 17 to 25.", "At <c8>, the machine's cpu changed from A to B.");
        assertThat(runTrend(1, "--format", "markdown")).contains("| **B.m thrpt** |", "at &lt;c5&gt;");
        assertThat(page).content().contains("&lt;c5&gt;", "cpu changed").doesNotContain("<c5>", "<script");
        assertThat(Files.readString(page).split("<figure", -1))
                .as("around the charts of the mean and one row")
                .hasSize(3);

        JsonNode json = new ObjectMapper().readTree(runTrend(1, "--format", "json"));
        assertThat(json.at("/rows/0/changePoints/0/commit").asString()).isEqualTo("<c5>");
        assertThat(json.at("/rows/0/benchmark").asString()).isEqualTo("a.B.m");
        assertThat(json.at("/geometricMean/ratio").asDouble()).isCloseTo(2, within(1e-6));
        assertThat(json.at("/results/8/environmentChanges")).hasSize(1);
    }

    @Test
    void aSecondaryMetricIsTrackedOnRequest() throws IOException {
        writeHistory(run -> with(
                entry("m", "ns/op", 100),
                "\"secondaryMetrics\": {\"rejections\": " + metric("#", run < 5 ? 0 : 40) + "}"));
        assertThat(runTrend(0)).startsWith("Passed");
        assertThat(runTrend(1, "--metric", "rejections")).contains("(rejections)", "at <c5>");
    }

    @Test
    void aBrokenRowInTheLatestResultIsNeverAccepted() throws IOException {
        writeHistory(run -> entry("m", "ns/op", 100) + "," + entry("broken", "ns/op", run < 9 ? 100 : 0));
        assertThat(runTrend(1, "--allow-missing"))
                .startsWith("Failed: the latest result is incomplete")
                .contains("B.broken avgt has a score that is not a positive number");
    }

    /** Replays a history as CI does, and returns the indexes of the results at which the build fails. */
    private static List<Integer> findFailingRuns(int runCount, IntFunction<Trend> analyzePrefix) {
        return IntStream.range(1, runCount)
                .filter(run -> analyzePrefix.apply(run + 1).getExitCode() != 0)
                .boxed()
                .toList();
    }

    private static String renderText(Trend trend) {
        return Text.render(new TrendView(trend).createExpandedBlocks());
    }

    private void writeHistory(IntFunction<String> createEntry) {
        for (int run = 0; run < 10; run++) {
            record(
                    file(directory.resolve(run + ".json"), createEntry.apply(run)),
                    "\"complete\": true, \"environment\": {\"commit\": \"<c%d>\", \"cpu\": \"%s\"}"
                            .formatted(run, run < 8 ? "A" : "B"));
        }
    }

    /** Passes what the glob *.json expands to, which includes the run records. */
    private String runTrend(int expectedExitCode, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("trend"));
        try (Stream<Path> files = Files.list(directory)) {
            files.map(Path::toString)
                    .filter(name -> name.endsWith(".json"))
                    .sorted()
                    .forEach(arguments::add);
        }
        arguments.addAll(List.of(options));
        StringWriter out = new StringWriter();
        int exitCode = CommandRunner.run(
                arguments.toArray(String[]::new),
                name -> GateMain.findCommand(name).orElseThrow(),
                new PrintWriter(out),
                new PrintWriter(Writer.nullWriter()));
        assertThat(exitCode).isEqualTo(expectedExitCode);
        return out.toString();
    }
}
