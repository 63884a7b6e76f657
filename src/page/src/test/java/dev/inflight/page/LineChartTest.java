package dev.inflight.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LineChartTest {
    @Test
    void pointsThatAnAxisCannotPlotAreOmitted() {
        Block chart = new Block.Lines(
                "t",
                new Axis("x", Axis.Scale.LOGARITHMIC),
                new Axis("y", Axis.Scale.FITTING),
                Map.of("<b>", new TreeMap<>(Map.of(0.0, 1.0, 1.0, 1.0, 10.0, Double.NaN, 100.0, 50.0))));

        assertThat(Html.render("", List.of(chart)))
                .contains("points=\"46,190 322,10\"", "y (log scale)", "&lt;b&gt;")
                .doesNotContain("<b>", "NaN");
    }

    @Test
    void aSizeOfZeroIsPlottedAtTheEdgeOfALogarithmicAxis() {
        String page = renderLine(Map.of(0.0, 1.0, 10.0, 10.0, 100.0, 100.0, 1000.0, 1000.0));

        assertThat(page).contains("x (log scale, with 0 at the edge)", "points=\"46,190 87.4,130 204.7,70 322,10\"");
        assertThat(findXLabels(page)).containsExactly("0", "10", "100", "1000");
    }

    @Test
    void aLogarithmicYAxisMakesAFittingXAxisLogarithmic() {
        assertThat(renderLine(Map.of(2.0, 4.0, 8.0, 64.0))).contains("x (log scale)");
        assertThat(renderLine(Map.of(2.0, 4.0, 8.0, 16.0))).doesNotContain("log scale");
    }

    @Test
    void theLeftMarginGrowsWithTheLongestYLabel() {
        assertThat(renderLine(Map.of(1.0, 0.00001, 10.0, 0.001))).contains(">1e-5<", ">0.0001<", "points=\"53.2,190");
    }

    @Test
    void tenLinesHaveTenColours() {
        Map<String, NavigableMap<Double, Double>> lines = new LinkedHashMap<>();
        IntStream.range(0, 10).forEach(index -> lines.put("n" + index, new TreeMap<>(Map.of(1.0, 1.0 + index))));

        String page = Html.render(
                "",
                List.of(new Block.Lines(
                        "t",
                        new Axis("x", Axis.Scale.LINEAR, List.of()),
                        new Axis("y", Axis.Scale.LINEAR, List.of()),
                        lines)));

        assertThat(findAll(page, "<g class=\"(line\\d+)\""))
                .map(cssClass ->
                        findAll(page, "\\." + cssClass + " \\{ color: (\\S+);").getFirst())
                .hasSize(10)
                .doesNotHaveDuplicates();
    }

    @Test
    void textLabelsAreThinnedFromTheLatestAndMarkersAreListed() {
        List<String> commits =
                IntStream.range(0, 500).mapToObj("c%06d"::formatted).toList();
        Block chart = new Block.Lines(
                "t",
                Axis.ofLabels("commit", commits),
                new Axis("y", Axis.Scale.DATA_RANGE),
                Map.of("row", new TreeMap<>(Map.of(100.0, 50.0, 101.0, 55.0))),
                List.of(
                        new Block.Marker(400, "<JDK>"),
                        new Block.Marker(100.5, "step"),
                        new Block.Marker(400, "machine")),
                "");

        String page = Html.render("", List.of(chart));

        assertThat(findXLabels(page)).hasSizeBetween(4, 5).endsWith("c000499").isSubsetOf(commits);
        assertThat(findAll(page, "M(\\S+) 14V190")).containsExactly("101.59", "267.24");
        assertThat(page).contains("<li>step</li><li>&lt;JDK&gt;; machine</li>", "y (not from 0)");
    }

    @ParameterizedTest
    @CsvSource({
        "2026-03-0%d-nightly-results, 2026-03-01",
        "ci/nightly/build-%d/results, build-1",
        "2026030%d-1200-abc123%<d, 20260301-12…",
        "v1.%d.0, v1.1.0"
    })
    void longTextLabelsKeepThePartThatDiffers(String format, String expectedLastLabel) {
        Block chart = new Block.Lines(
                "t",
                Axis.ofLabels("commit", List.of(format.formatted(0), format.formatted(1))),
                new Axis("y", Axis.Scale.DATA_RANGE),
                Map.of("row", new TreeMap<>(Map.of(0.0, 50.0, 1.0, 55.0))));

        assertThat(findXLabels(Html.render("", List.of(chart)))).endsWith(expectedLastLabel);
    }

    @Test
    void aLogarithmicAxisHasAtLeastTwoTicks() {
        for (double low = 1; low < 10; low += 0.1) {
            for (double ratio : new double[] {1, 2, 3.4, 9, 40}) {
                AxisScale scale = AxisScale.fit(new Axis("", Axis.Scale.LOGARITHMIC), low, low * ratio);

                assertThat(scale.getTicks()).as("%s", scale).hasSizeBetween(2, 7);
            }
        }
    }

    @Test
    void everyRangeHasDistinctShortTicksInsideIt() {
        for (Axis axis : List.of(new Axis("", Axis.Scale.FITTING), new Axis("", Axis.Scale.DATA_RANGE))) {
            for (double low : new double[] {-3, 0, 1e-9, 0.21, 7, 1e12}) {
                for (double span : new double[] {0, 1e-3, 1, 97, 1e18}) {
                    AxisScale scale = AxisScale.fit(axis, low, low + span);

                    assertThat(scale.getTicks())
                            .as("%s", scale)
                            .hasSizeBetween(2, 7)
                            .allSatisfy(
                                    tick -> assertThat(scale.getPosition(tick)).isBetween(-1e-9, 1 + 1e-9))
                            .map(AxisScale::formatTick)
                            .doesNotHaveDuplicates()
                            .allMatch(label -> label.length() < 9);
                }
            }
        }
    }

    private static String renderLine(Map<Double, Double> points) {
        return Html.render(
                "",
                List.of(new Block.Lines(
                        "t",
                        new Axis("x", Axis.Scale.FITTING),
                        new Axis("y", Axis.Scale.FITTING),
                        Map.of("a", new TreeMap<>(points)))));
    }

    private static List<String> findXLabels(String page) {
        return findAll(page, "y=\"208\"[^>]*>([^<]*)<");
    }

    private static List<String> findAll(String page, String regex) {
        return Pattern.compile(regex)
                .matcher(page)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
