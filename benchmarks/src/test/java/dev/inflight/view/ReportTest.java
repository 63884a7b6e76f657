package dev.inflight.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Scheduling;
import dev.inflight.page.Block;
import dev.inflight.page.Text;
import dev.inflight.result.JmhResults;
import dev.inflight.run.Selection;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.Preset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.ObjectMapper;

/** The content of the console and the page. */
class ReportTest {
    private final JmhResults released = JmhResults.read(ReleasedRun.FILE);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"5edcfb1.json", "5a7fa2e.json"})
    void showsEveryRowOfAReleasedFile(String fileName) {
        JmhResults results = JmhResults.read(ReleasedRun.FILE.resolveSibling(fileName));
        SuiteResults suite = SuiteResults.of(results);

        assertThat(suite.otherRows()).isEmpty();
        assertThat(results.describeGaps()).isEmpty();
        assertThat(suite.scenarios().stream().flatMap(scenario -> new ScenarioTable(scenario).toBars().bars().stream()))
                .hasSameSizeAs(results.rows());
        assertThat(renderPageText(results))
                .contains(suite.scenarios().stream()
                        .flatMap(scenario -> scenario.rows().stream())
                        .map(ResultRow::formatScore)
                        .toList());
    }

    @Test
    void showsAReleasedFilesMetricsAndEnvironment() {
        assertThat(renderPageText(released))
                .contains("Use a pool", "43.7 ns", "214 rejected", "1.00× the plan", "dfcaa6a", "mutinyJoin")
                .doesNotContain("Noisy run", "CPU time");
    }

    @Test
    void groupsRowsByScheduling() {
        Scenario scenario = SuiteResults.of(released).getStrategyRankings().getFirst();

        assertThat(new ScenarioTable(scenario).toBars().table().rows())
                .extracting(List::getFirst)
                .containsSubsequence(
                        Scheduling.POOL.getDescription(),
                        "pool",
                        "RxJava flatMapMaybe by index",
                        Scheduling.WINDOW.getDescription(),
                        "window",
                        "Reactor flatMapSequential",
                        "These need more than a limit.",
                        "poolHedged",
                        "These exceed the limit.",
                        "allAtOnce");
    }

    @Test
    void showsAnOrderedOperatorsGainAtEveryLimit() {
        assertThat(Text.render(
                        MigrationAdvice.createBlocks(SuiteResults.of(released).getStrategyRankings())))
                .containsPattern("lognormal +3, 31 +20 +400 +3.\\d+× ± \\S+ +3.30× ± ")
                .containsPattern("lognormal +3, 31 +100 .*× ± ")
                .contains("Reactor flatMapSequential: Replace");
    }

    @Test
    void linksAnOperatorsRowToItsBehaviour() {
        assertThat(HtmlReport.render(released, null))
                .containsSubsequence("href=\"#to-reactorFlatMapSequential\"", "id=\"to-reactorFlatMapSequential\"");
    }

    @Test
    void warnsOfWideIntervalsAtTheTop() throws IOException {
        JmhResults noisy = new ReleasedRun().scaleForks("chain", 1, 1, 9).saveAs(directory.resolve("noisy.json"));

        assertThat(ConsoleReport.render(noisy, Integer.MAX_VALUE))
                .startsWith("Noisy run: the 95% interval exceeds ±20% for chain (lognormal delays");
        assertThat(renderPageText(noisy)).containsSubsequence("Noisy run", "The answer");
    }

    @Test
    void namesAWideCostRowInItsOwnSection() throws IOException {
        JmhResults noisy = new ReleasedRun().scaleForks("baseline", 1, 1, 9).saveAs(directory.resolve("noisy.json"));

        for (String text : List.of(ConsoleReport.render(noisy, Integer.MAX_VALUE), renderPageText(noisy))) {
            assertThat(text)
                    .doesNotContain("Noisy run")
                    .containsSubsequence("Cost per operation", "Do not quote", "baseline (");
        }
    }

    @Test
    void warnsOfASteadilyLoadedMachine() throws IOException {
        JmhResults late = createResults(
                selectRows(Preset.DEFAULT, "StrategyBenchmark.pool$"),
                Map.of("idealTime", 100.0, "timeOverIdeal", 1.6));

        assertThat(ConsoleReport.render(late, Integer.MAX_VALUE)).startsWith("Noisy run: the pool took 1.60×");
    }

    @ParameterizedTest
    @EnumSource
    void consoleStartsWithTheConclusionAndFitsTheScreen(Preset preset) throws IOException {
        JmhResults results = createResults(selectRows(preset), Map.of("timeOverIdeal", 1.01, "peakInFlight", 20.0));

        List<String> lines = ConsoleReport.render(results, ConsoleReport.PRESET_LINE_COUNT)
                .lines()
                .toList();

        assertThat(lines).hasSizeLessThanOrEqualTo(72).allMatch(line -> line.length() <= 120);
        assertThat(String.join("\n", lines.subList(0, 5))).contains("Use a pool", "window 3.00×");
        if (preset == Preset.DEFAULT) {
            assertThat(lines).noneMatch(line -> line.contains("only on the page"));
        }
    }

    @Test
    void everyBenchmarkGetsItsSectionFromItsDescriptor() throws IOException {
        List<BenchmarkCase> rows = selectRows(Preset.FULL);
        JmhResults results = createResults(rows, Map.of());
        String page = renderPageText(results);

        assertThat(SuiteResults.of(results).otherRows()).isEmpty();
        assertThat(rows)
                .allSatisfy(row -> assertThat(page).contains(row.descriptor().getTitle()));
    }

    @Test
    void showsCostOverThePoolsWithAnInterval() throws IOException {
        JmhResults results = createResults(
                selectRows(
                        Preset.DEFAULT,
                        "bench.Overhead",
                        "-p",
                        "completion=later",
                        "-p",
                        "contender=floor,pool,window"),
                Map.of());

        assertThat(ConsoleReport.render(results, Integer.MAX_VALUE))
                .containsPattern("window +300 ns +0.3% +3.00 ± 0.02\n");
    }

    @Test
    void emphasizesTheRecommendedContenders() throws IOException {
        JmhResults results = createResults(selectRows(Preset.SMOKE, "Keyed"), Map.of());

        assertThat(new ScenarioTable(SuiteResults.of(results).scenarios().getFirst())
                        .toBars()
                        .bars())
                .hasSizeGreaterThan(1)
                .filteredOn(Block.Bar::emphasized)
                .extracting(bar -> bar.cells().getFirst())
                .containsExactly("pool with perKey");
        assertThat(renderPageText(results)).contains("need not be the fastest", "even keys (", "4 per key");
    }

    @Test
    void chartsAParameterWithThePoolsLineFirst() throws IOException {
        JmhResults results = createResults(
                selectRows(Preset.DEFAULT, "StrategyBenchmark.(batches|pool)$", "-p", "limit=5,10,20"), Map.of());

        assertThat(ParameterCharts.createCharts(SuiteResults.of(results).scenarios()))
                .singleElement()
                .satisfies(chart ->
                        assertThat(((Block.Lines) chart).lines().keySet()).containsExactly("pool", "batches"));
    }

    private static String renderPageText(JmhResults results) {
        return HtmlReport.render(results, null).replaceAll("<[^>]*>", "");
    }

    private static List<BenchmarkCase> selectRows(Preset preset, String... arguments) {
        return Selection.parse(preset, List.of(arguments)).getRows();
    }

    /** Contenders that schedule like a window take 300 time units, and all others 100. */
    private JmhResults createResults(List<BenchmarkCase> rows, Map<String, Double> secondaryMetrics)
            throws IOException {
        List<Map<String, Object>> entries = rows.stream()
                .map(row -> {
                    boolean isWindow = row.findContender()
                            .filter(contender -> contender.getScheduling() == Scheduling.WINDOW)
                            .isPresent();
                    Map<String, Object> entry = new HashMap<>(
                            Map.of("benchmark", row.benchmark(), "mode", "avgt", "forks", 3, "params", row.params()));
                    entry.put(
                            "primaryMetric",
                            createMetric(isWindow ? 300 : 100, row.descriptor().isPerOperation() ? "ns/op" : "ms/op"));
                    entry.put(
                            "secondaryMetrics",
                            secondaryMetrics.entrySet().stream()
                                    .collect(Collectors.toMap(
                                            Map.Entry::getKey, metric -> createMetric(metric.getValue(), "x"))));
                    return entry;
                })
                .toList();
        return JmhResults.read(
                Files.writeString(directory.resolve("run.json"), new ObjectMapper().writeValueAsString(entries)));
    }

    private static Map<String, Object> createMetric(double score, String unit) {
        double[][] forks = {{0.999 * score}, {score}, {1.001 * score}};
        return Map.of("score", score, "scoreUnit", unit, "rawData", forks);
    }
}
