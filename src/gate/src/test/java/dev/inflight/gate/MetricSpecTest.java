package dev.inflight.gate;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.page.Text;
import dev.inflight.result.JmhResults;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricSpecTest {
    private static final String ROW = entry("m", "ns/op", 99, 100, 101);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "p99, p0.99, ns/op, 100, 300, REGRESSION",
        "p0.99, p0.99, ns/op, 300, 100, IMPROVEMENT",
        "p99, m·p0.99, ns/op, 100, 300, REGRESSION",
        "p50, m:p0.50, ns/op, 100, 101, UNCHANGED",
        "p99.9, p0.999, ns/op, 100, 300, REGRESSION",
        "p999, p0.999, ns/op, 100, 300, REGRESSION",
        "p100, p1.00, ns/op, 100, 300, REGRESSION",
        "rejections, rejections, #, 2, 200, REGRESSION",
        "rejections, rejections, #, 200, 2, IMPROVEMENT",
        "rejections, rejections, #, 0, 1, REGRESSION",
        "rejections, rejections, #, 0, 0, UNCHANGED",
        "errorRate, errorRate, #, 0.0001, 0.01, REGRESSION",
        "successes:higher, successes, #, 100, 0, REGRESSION",
        "successes:higher, successes, #, 100, 200, IMPROVEMENT",
        "hits, hits, ops/s, 100, 50, REGRESSION",
        "misses, misses, ops/s, 50, 100, REGRESSION",
        "misses:lower, misses, ops/s, 100, 50, IMPROVEMENT"
    })
    void aRequestedMetricIsJudgedInItsDirection(
            String option, String name, String unit, double base, double next, Verdict expected) {
        Comparison comparison = compareRows(createRow(name, unit, base), createRow(name, unit, next), option);

        assertThat(comparison.findings())
                .filteredOn(finding -> !finding.metric().equals(MetricSpec.PRIMARY))
                .extracting(Finding::verdict)
                .containsExactly(expected);
        assertThat(comparison.findings()).hasSize(2);
        assertThat(comparison.ignoredMetrics()).isEmpty();
    }

    @Test
    void aMetricThatIsNotJudgedIsNamed() {
        Comparison comparison = compareRows(createRow("rejections", "#", 2), createRow("rejections", "#", 200));
        assertThat(comparison.getExitCode()).isZero();
        assertThat(Text.render(new ComparisonView(comparison, "x.jar").toBlocks(9)))
                .contains("Not judged without --metric NAME: rejections.");
    }

    @Test
    void aRequestedMetricFailsIfOnlyBaseHasIt() {
        String row = createRow("rejections", "#", 2);
        assertThat(compareRows(row, ROW, "rejections").getExitCode()).isOne();
        assertThat(compareRows(ROW, row, "rejections").getFindings(Verdict.ADDED))
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "rejectons, #, 2, the secondary metrics are rejections",
        "rejections, #, -2, negative",
        "rejections, B, 2, incompatible units"
    })
    void aMetricThatCannotBeJudgedIsRejected(String option, String newUnit, double newScore, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> compareRows(
                        createRow("rejections", "#", 2), createRow("rejections", newUnit, newScore), option))
                .withMessageContaining(cause);
    }

    private static String createRow(String name, String unit, double score) {
        return with(
                ROW,
                "\"secondaryMetrics\": {\"" + name + "\": " + metric(unit, score * 0.99, score, score * 1.01) + "}");
    }

    private Comparison compareRows(String base, String next, String... metrics) {
        List<MetricSpec> specs = Arrays.stream(metrics).map(MetricSpec::parse).toList();
        return new Gate(new Threshold(5), List.of(), specs, false)
                .compare(
                        JmhResults.read(file(directory.resolve("base.json"), base)),
                        JmhResults.read(file(directory.resolve("new.json"), next)));
    }
}
