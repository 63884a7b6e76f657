package dev.inflight.gate;

import static dev.inflight.result.Fixtures.entry;
import static dev.inflight.result.Fixtures.file;
import static dev.inflight.result.Fixtures.metric;
import static dev.inflight.result.Fixtures.record;
import static dev.inflight.result.Fixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DriftCorrectionTest {
    private static final String BASE = createRows("row", 18, 100);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"1.19, 1180, mimic", "0.84, 847, hide", "1.06, 1040, ''"})
    void rowsThatMovedWithTheCalibrationAreUnclearAndSaySo(double ratio, String calibration, String warning) {
        Comparison comparison = compareRuns(BASE, createRows("row", 18, 100 * ratio), calibration);

        assertThat(comparison.getExitCode()).isZero();
        assertThat(comparison.findings()).hasSize(18).allSatisfy(finding -> {
            assertThat(finding.verdict()).isEqualTo(Verdict.UNCLEAR);
            assertThat(finding.estimate().ratio()).as("as measured").isCloseTo(ratio, within(1e-9));
            assertThat(finding.note()).contains("machine drift");
        });
        assertThat(String.join("", comparison.warnings())).contains(warning);
    }

    @ParameterizedTest
    @CsvSource({
        "1.4, 1, 1250", // the other rows do not confirm the calibration
        "1.2, 1.05, 1250", // they confirm only a part of it
        "1.42, 1.18, 1180", // drift explains only a part of the change
        "1.2, 1.2, 1000", // the calibration does not confirm the rows
        "1.2, 1.2, 850", // it moved in the other direction
        "1.45, 1.45, 1450" // the correction is at most 1.25
    })
    void aSlowdownBeyondTheConfirmedDriftFails(double poolRatio, double otherRatio, String calibration) {
        Comparison comparison = compareRuns(
                createRows("pool", 3, 100) + "," + createRows("other", 15, 100),
                createRows("pool", 3, 100 * poolRatio) + "," + createRows("other", 15, 100 * otherRatio),
                calibration);
        assertThat(comparison.getFindings(Verdict.REGRESSION))
                .extracting(finding -> finding.key().getMethod())
                .contains("pool0", "pool1", "pool2");
    }

    @Test
    void aRowCannotConfirmItsOwnDrift() {
        assertThat(compareRuns(createRows("row", 3, 100), createRows("row", 3, 119), "1180")
                        .getExitCode())
                .isOne();
    }

    @Test
    void theCorrectionNeverLetsALargeSlowdownPass() {
        Comparison comparison = compareRuns(
                BASE + "," + entry("noisy", "ns/op", 70, 100, 140),
                createRows("row", 18, 125) + "," + entry("noisy", "ns/op", 105, 150, 210),
                "1250");
        assertThat(comparison.getExitCode()).isEqualTo(3);
    }

    @Test
    void aFasterMachineDoesNotMakeAnUnchangedRowARegression() {
        Comparison comparison = compareRuns(
                BASE + "," + createRows("same", 1, 100),
                createRows("row", 18, 85) + "," + createRows("same", 1, 100),
                "850");
        assertThat(comparison.getFindings(Verdict.UNCHANGED)).hasSize(1);
    }

    @Test
    void waitingAndAllocationAreNotCorrected() {
        Comparison comparison = compareRuns(
                String.join(",", BASE, createRows("timer", 1, 100e6), createAllocatingRow(100)),
                String.join(",", createRows("row", 18, 118), createRows("timer", 1, 118e6), createAllocatingRow(118)),
                "1180");
        assertThat(comparison.getFindings(Verdict.REGRESSION))
                .extracting(finding -> finding.key().getMethod())
                .containsExactlyInAnyOrder("timer0", "allocating0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "slow", "0", "-5", "NaN", "Infinity"})
    void anInvalidCalibrationCorrectsNothing(String calibration) {
        assertThat(compareRuns(BASE, createRows("row", 18, 119), calibration).getExitCode())
                .isOne();
    }

    @Test
    void aChangeOfJdkIsNotCorrected() {
        Comparison comparison = Fixtures.createGate(5)
                .compare(
                        writeRun("base", BASE, "1000", "21"),
                        writeRun("new", createRows("row", 18, 119), "1180", "25"));
        assertThat(comparison.getExitCode()).isOne();
    }

    private static String createRows(String prefix, int rowCount, double nanos) {
        return IntStream.range(0, rowCount)
                .mapToObj(row -> entry(prefix + row, "ns/op", nanos * 0.99, nanos, nanos * 1.01))
                .collect(Collectors.joining(","));
    }

    private static String createAllocatingRow(double bytes) {
        String allocation = metric("B/op", bytes, bytes, bytes);
        return with(
                createRows("allocating", 1, 100), "\"secondaryMetrics\": {\"gc.alloc.rate.norm\": " + allocation + "}");
    }

    /** BASE's calibration is 1000. */
    private Comparison compareRuns(String base, String next, String newCalibration) {
        return Fixtures.createGate(5)
                .compare(writeRun("base", base, "1000", "25"), writeRun("new", next, newCalibration, "25"));
    }

    private JmhResults writeRun(String name, String entries, String calibration, String jdk) {
        Path json = file(directory.resolve(name + ".json"), entries);
        record(
                json,
                "\"complete\": true, \"environment\": {\"jdk\": \"%s\", \"yardstick-ns\": \"%s\"}"
                        .formatted(jdk, calibration));
        return JmhResults.read(json);
    }
}
