package dev.inflight.ab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Gate;
import dev.inflight.gate.Verdict;
import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The error rates of {@code compare} and {@code ab} on seeded builds of 50 simulated rows. */
class GateSimulationIT {
    private static final int BUILD_COUNT = 400;
    private static final int ROW_COUNT = 50;
    private static final double MAX_FALSE_ALARM_RATE = 0.05;
    private static final double MIN_DETECTION_RATE = 0.9;
    private static final Gate GATE = Fixtures.createGate(5);

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({"2, 50, 0.04", "5, 50, 0.04", "3, 10, 0.1", "5, 10, 0.1", "10, 50, 0.1", "3, 1, 0.1"})
    void compareRarelyFailsUnchangedCode(int forkCount, int noisyRowCount, double deviation) throws Exception {
        IntToDoubleFunction cost = row -> drawNoise(row < noisyRowCount ? deviation : 0.005);
        assertThat(measureRate(() -> runCompare(forkCount, cost, 1), GateSimulationIT::isFailure))
                .isLessThanOrEqualTo(MAX_FALSE_ALARM_RATE);
    }

    @ParameterizedTest
    @CsvSource({"5, 0.04, 1.2", "3, 0.01, 1.1"})
    void compareDetectsASlowdown(int forkCount, double deviation, double slowdown) throws Exception {
        assertThat(measureRate(
                        () -> runCompare(forkCount, _ -> drawNoise(deviation), slowdown),
                        GateSimulationIT::isFirstRowRegression))
                .isGreaterThanOrEqualTo(MIN_DETECTION_RATE);
    }

    @Test
    void abRarelyFailsUnchangedCode() throws Exception {
        assertThat(measureRate(() -> runAb(this::drawBimodalCost, 1), GateSimulationIT::isFailure))
                .as("five rows with two JIT modes")
                .isLessThanOrEqualTo(MAX_FALSE_ALARM_RATE);
        assertThat(measureRate(() -> runAb(row -> drawNoise(row < 10 ? 0.1 : 0.005), 1), GateSimulationIT::isFailure))
                .as("ten rows that reach the later analyses")
                .isLessThanOrEqualTo(MAX_FALSE_ALARM_RATE);
    }

    @Test
    void abDetectsASlowdownOfABimodalRow() throws Exception {
        assertThat(measureRate(() -> runAb(this::drawBimodalCost, 1.2), GateSimulationIT::isFirstRowRegression))
                .isGreaterThanOrEqualTo(MIN_DETECTION_RATE);
    }

    /** The worst case for {@code ab}: every row reaches every analysis, and an alarm at any analysis counts. */
    @Test
    void interimAnalysesInflateFalseAlarmsUnlessTheyDivideTheSignificanceLevel() {
        int buildCount = 200;
        int correctedCount = 0;
        int uncorrectedCount = 0;
        for (int build = 0; build < buildCount; build++) {
            ScriptedVariant base = createVariant(_ -> drawNoise(0.1), 1);
            ScriptedVariant next = createVariant(_ -> drawNoise(0.1), 1);
            boolean correctedAlarm = false;
            boolean uncorrectedAlarm = false;
            for (int forkCount : new int[] {3, 5, 8, 13, 21}) {
                uncorrectedAlarm |= GATE.compare(runForks(base, forkCount), runForks(next, forkCount))
                                .getExitCode()
                        == Comparison.FAILED;
                correctedAlarm |=
                        GATE.compare(base.getResults(), next.getResults()).getExitCode() == Comparison.FAILED;
            }
            correctedCount += correctedAlarm ? 1 : 0;
            uncorrectedCount += uncorrectedAlarm ? 1 : 0;
        }
        assertThat(correctedCount).isLessThanOrEqualTo(buildCount / 20);
        assertThat(uncorrectedCount).isGreaterThan(2 * correctedCount);
    }

    private static Comparison runCompare(int forkCount, IntToDoubleFunction cost, double slowdown) {
        return GATE.compare(
                runForks(createVariant(cost, 1), forkCount), runForks(createVariant(cost, slowdown), forkCount));
    }

    private Comparison runAb(IntToDoubleFunction cost, double slowdown) throws IOException, InterruptedException {
        return new SequentialAbTest(
                        createVariant(cost, 1),
                        createVariant(cost, slowdown),
                        GATE,
                        () -> Duration.ZERO,
                        random,
                        _ -> {})
                .run(3);
    }

    private static ScriptedVariant createVariant(IntToDoubleFunction costOfRow, double firstRowSlowdown) {
        Map<String, IntToDoubleFunction> script = new HashMap<>();
        for (int index = 0; index < ROW_COUNT; index++) {
            int row = index;
            script.put("m" + row, _ -> (row == 0 ? firstRowSlowdown : 1) * costOfRow.applyAsDouble(row));
        }
        return new ScriptedVariant(script);
    }

    /** Brings each row to {@code forkCount} forks, and returns them without a record of interim analyses. */
    private static JmhResults runForks(ScriptedVariant variant, int forkCount) {
        for (String benchmark : variant.getBenchmarks()) {
            while (variant.getForkCount(benchmark) < forkCount) {
                variant.discoverRows(benchmark, Duration.ZERO);
            }
        }
        return new JmhResults("simulated", false, variant.getResults().rows(), List.of());
    }

    private double drawBimodalCost(int row) {
        return drawNoise(0.01) * (row < 5 && random.nextBoolean() ? 1.15 : 1);
    }

    private double drawNoise(double deviation) {
        return StrictMath.exp(deviation * random.nextGaussian());
    }

    private static boolean isFailure(Comparison comparison) {
        return comparison.getExitCode() != Comparison.PASSED;
    }

    private static boolean isFirstRowRegression(Comparison comparison) {
        return comparison.getFindings(Verdict.REGRESSION).stream()
                .anyMatch(finding -> finding.key().benchmark().equals("m0"));
    }

    private static double measureRate(Callable<Comparison> build, Predicate<Comparison> predicate) throws Exception {
        int count = 0;
        for (int index = 0; index < BUILD_COUNT; index++) {
            count += predicate.test(build.call()) ? 1 : 0;
        }
        return (double) count / BUILD_COUNT;
    }
}
