package dev.inflight.rank;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.page.Block;
import dev.inflight.page.Html;
import dev.inflight.page.Text;
import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RankingsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"n, 100, 1000", "n, 512B, 1KiB", "n, 9_000, 10k", "size, SMALL, LARGE"})
    void contendersAreRankedWithinEachSize(String size, String small, String large) {
        List<Block> blocks = rankEntries(
                createEntry("get", "impl=list " + size + "=" + small, 20),
                createEntry("get", "impl=map " + size + "=" + large, 100),
                createEntry("get", "impl=list " + size + "=" + large, 50),
                createEntry("get", "impl=map " + size + "=" + small, 10));

        assertThat(getLabels(blocks))
                .containsExactly(List.of("impl=map", "impl=list"), List.of("impl=list", "impl=map"));
        assertThat(Text.render(blocks)).containsSubsequence(size + "=" + small, "2.00×", size + "=" + large, "2.00×");
    }

    @Test
    void sizesAloneAreListedInOrderAndDrawnButNotRanked() {
        List<Block> blocks = rankEntries(
                createEntry("get", "n=1000", 5), createEntry("get", "n=20", 9), createEntry("get", "n=100", 7));

        assertThat(getLabels(blocks)).containsExactly(List.of("get n=20", "get n=100", "get n=1000"));
        assertThat(Text.render(blocks)).doesNotContain("×", "fastest");
        assertThat(findBlocks(Block.Lines.class, blocks).get(0).lines().get("get"))
                .isEqualTo(Map.of(20.0, 9.0, 100.0, 7.0, 1000.0, 5.0));
    }

    @Test
    void aMethodWithoutAParameterIsRankedAgainstEachOfItsValues() {
        List<Block> blocks = rankEntries(
                createEntry("big", "n=1 digits=few", 2),
                createEntry("big", "n=1 digits=many", 3),
                createEntry("plain", "n=1", 1),
                createEntry("big", "n=9 digits=few", 20),
                createEntry("big", "n=9 digits=many", 30),
                createEntry("plain", "n=9", 10));

        assertThat(getLabels(blocks)).hasSize(2).containsOnly(List.of("plain", "big digits=few", "big digits=many"));
        assertThat(findBlocks(Block.Lines.class, blocks).get(0).lines())
                .containsOnlyKeys("plain", "big digits=few", "big digits=many");
    }

    @ParameterizedTest
    @ValueSource(strings = {"impl", "library", "algorithm", "mapImpl", "implementationName"})
    void aParameterThatNamesImplementationsIsRankedWithinEachMethod(String parameter) {
        List<Block> blocks = rankEntries(createListEntries(parameter));

        assertThat(Text.render(blocks))
                .containsSubsequence(
                        "add", parameter + "=Linked is fastest", "iterate", parameter + "=Array is fastest")
                .doesNotContain("iterate is fastest");
        assertThat(findBlocks(Block.Table.class, blocks)).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"kind", "simple"})
    void methodsThatShareAnotherParameterOfNamesFormAMatrixWithoutAWinner(String parameter) {
        List<Block> blocks = rankEntries(createListEntries(parameter));

        Block.Table matrix = findBlocks(Block.Table.class, blocks).getFirst();
        assertThat(matrix.header()).containsExactly("method", parameter + "=Array", parameter + "=Linked");
        assertThat(matrix.rows())
                .containsExactly(List.of("add", "40.0 ± 0", "30.0 ± 0"), List.of("iterate", "2.00 ± 0", "9.00 ± 0"));
        assertThat(Text.render(blocks))
                .contains("ns/op; lower is better", "--competitors " + parameter)
                .doesNotContain("is fastest", "×");
    }

    @Test
    void theLongestBarIsTruncatedOnlyIfItIsTheWorst() {
        Function<String, String> renderPage = unit -> Html.render(
                "",
                rankEntries(entry("a", unit, 110), entry("b", unit, 8.2), entry("c", unit, 7), entry("d", unit, 5)));
        assertThat(renderPage.apply("ops/s")).doesNotContain("bar cut").contains("width:7.1%");
        assertThat(renderPage.apply("ns/op")).contains("bar cut");
    }

    @Test
    void aWinnerMustBeProvenFasterThanEveryOtherRow() {
        String steady = entry("a", "ops/s", 200, 201, 202);
        String slow = entry("b", "ops/s", 100, 101, 102);

        assertThat(getEmphasizedLabels(rankEntries(slow, steady))).containsExactly("a");
        assertThat(getEmphasizedLabels(rankEntries(slow, steady, entry("noisy", "ops/s", 10, 20, 200))))
                .isEmpty();
        assertThat(getEmphasizedLabels(rankEntries(steady, entry("once", "ops/s", 100))))
                .isEmpty();
        assertThat(getEmphasizedLabels(rankEntries(steady))).isEmpty();
    }

    @Test
    void oneForkClaimsNoIntervalAndNoWinner() {
        assertThat(Html.render("", rankEntries(entry("a", "ns/op", 1), entry("b", "ns/op", 9))))
                .contains("single fork")
                .doesNotContain("95%", "±", "fastest", "class=\"interval\"", "row strong");
    }

    @Test
    void rowsInOtherUnitsAreShownInTheUnitOfTheFirstRow() {
        assertThat(Text.render(rankEntries(entry("a", "us/op", 2, 2), entry("b", "ns/op", 500, 500))))
                .containsSubsequence("500 ns/op", "2,000 ns/op", "4.00×");
    }

    @Test
    void aRatioNamesItsReference() {
        assertThat(Html.render("", rankEntries(entry("a", "ops/s", 200), entry("b", "ops/s", 100))))
                .containsOnlyOnce("the top row")
                .contains("2.00× the time of the top row");
    }

    @Test
    void twoForksProveALargeDifferenceDespiteOverlappingIntervals() {
        assertThat(Text.render(rankEntries(entry("a", "ops/ms", 1.95, 1.97), entry("b", "ops/ms", 6.7, 5.8))))
                .contains("b is fastest; the next, a, takes 3.19× its time.");
    }

    @Test
    void anUnprovenLeadNamesNoWinner() {
        List<Block> blocks = rankEntries(entry("a", "ms/op", 0.33, 0.31), entry("b", "ms/op", 1.04, 0.59));

        assertThat(Text.render(blocks))
                .contains("It is not proven faster than b; more forks (-f) may decide.")
                .contains("not proven slower");
        assertThat(getEmphasizedLabels(blocks)).isEmpty();
    }

    @Test
    void aDifferenceFarBelowTheNoiseIsNotProven() {
        assertThat(Text.render(rankEntries(entry("a", "ns/op", 90, 100, 110), entry("b", "ns/op", 91, 100, 110))))
                .contains("not proven faster than b");
        assertThat(Text.render(rankEntries(entry("a", "ns/op", 5, 5), entry("b", "ns/op", 5, 5))))
                .contains("not proven faster than b");
    }

    @Test
    void forksWithoutRawDataAreNotCalledASingleFork() {
        String entry = """
                {"benchmark": "a.B.%s", "mode": "%s", "forks": 5, "measurementIterations": 5,
                 "primaryMetric": {"score": %d, "scoreError": 2.0, "scoreUnit": "ns/op", "rawData": []}}""";

        assertThat(Html.render("", rankEntries(entry.formatted("a", "avgt", 100), entry.formatted("b", "avgt", 200))))
                .contains("a is fastest", "upper bound", "class=\"interval")
                .doesNotContain("single fork");
        assertThat(Text.render(rankEntries(entry.formatted("a", "sample", 100).replace("rawData", "rawDataHistogram"))))
                .contains("without raw data")
                .doesNotContain("single fork");
    }

    @Test
    void longScoresAreShownInAShorterUnit() {
        assertThat(Text.render(rankEntries(entry("a", "ns/op", 5_279_434), entry("b", "ns/op", 213_404_020))))
                .containsSubsequence("5.28 ms/op", "213 ms/op", "40.4×");
        assertThat(Text.render(rankEntries(entry("a", "ops/s", 3e8), entry("b", "ops/s", 2e7))))
                .containsSubsequence("300 ops/us", "20.0 ops/us", "15.0×");
    }

    @Test
    void eachClassHasItsOwnSectionAndIsRankedAlone() {
        List<Block> blocks = rankEntries(
                createClassEntry("Read", "run", "n=1", 1),
                createClassEntry("Read", "run", "n=9", 9),
                createClassEntry("Write", "run", "n=1", 2),
                createClassEntry("Write", "run", "n=9", 18));

        assertThat(findBlocks(Block.Lines.class, blocks))
                .extracting(Block.Lines::lines)
                .isEqualTo(
                        List.of(Map.of("run", Map.of(1.0, 1.0, 9.0, 9.0)), Map.of("run", Map.of(1.0, 2.0, 9.0, 18.0))));
        assertThat(Text.render(blocks)).startsWith("Read").contains("\nWrite\n").doesNotContain("×");
    }

    @Test
    void aGroupShowsItsMembers() {
        String members = "\"secondaryMetrics\": {\"offer\": %s, \"poll\": %s}"
                .formatted(metric("ops/s", 30, 30), metric("ops/s", 70, 70));

        assertThat(Text.render(rankEntries(
                        with(entry("queue", "ops/s", 100, 100), members).replace("\"threads\": 1", "\"threads\": 2"))))
                .containsSubsequence("ops/s", "queue: offer", "30.0 ± 0", "queue: poll", "70.0 ± 0");
    }

    private static String createEntry(String method, String params, double nanos) {
        return with(
                entry(method, "ns/op", nanos, nanos),
                "\"params\": {\"" + params.replace("=", "\": \"").replaceAll("(?<!:) ", "\", \"") + "\"}");
    }

    private static String[] createListEntries(String parameter) {
        return new String[] {
            createEntry("add", parameter + "=Array", 40),
            createEntry("add", parameter + "=Linked", 30),
            createEntry("iterate", parameter + "=Array", 2),
            createEntry("iterate", parameter + "=Linked", 9)
        };
    }

    private static String createClassEntry(String className, String method, String params, double nanos) {
        return createEntry(method, params, nanos).replace("a.B.", "a." + className + ".");
    }

    private List<Block> rankEntries(String... entries) {
        return Rankings.of(JmhResults.read(Fixtures.file(directory.resolve("r.json"), entries))
                .rows());
    }

    private static List<List<String>> getLabels(List<Block> blocks) {
        return findBlocks(Block.Bars.class, blocks).stream()
                .map(chart ->
                        chart.bars().stream().map(bar -> bar.cells().get(0)).toList())
                .toList();
    }

    private static List<String> getEmphasizedLabels(List<Block> blocks) {
        return findBlocks(Block.Bars.class, blocks).get(0).bars().stream()
                .filter(Block.Bar::emphasized)
                .map(bar -> bar.cells().get(0))
                .toList();
    }

    private static <T> List<T> findBlocks(Class<T> type, List<Block> blocks) {
        return blocks.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
