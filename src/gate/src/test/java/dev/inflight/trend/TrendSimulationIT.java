package dev.inflight.trend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The error rates of {@code trend} on seeded histories, with forks and with one score for each result. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
class TrendSimulationIT {
    private static final int HISTORY_COUNT = 300;
    private static final int RUN_COUNT = 24;

    /** What a shared runner adds to normal noise. */
    enum Disturbance {
        NONE,
        /** 3% of the scores are slower, by 40% on average. */
        OUTLIERS,
        /** A quarter of the runners are 20% slower. */
        SLOW_RUNNERS,
        /** Load that affects all rows and decays over several results. */
        PERSISTENT_LOAD,
        /** A fifth of the rows have two levels, 30% apart. */
        BIMODAL_ROWS
    }

    @Parameter
    boolean hasForks;

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({"1, 0.02", "20, 0.02", "100, 0.02", "1, 0.1", "20, 0.1"})
    void unchangedCodeRarelyFails(int rowCount, double deviation) {
        assertThat(measureFailureRate(rowCount, deviation, _ -> 1, RUN_COUNT - 1, 1))
                .isLessThanOrEqualTo(0.05);
    }

    @ParameterizedTest
    @CsvSource({"1, 5", "1, 12", "1, 23", "20, 5", "20, 12", "20, 23", "100, 23"})
    void aStepOfFifteenPercentFailsABuildWithinTheWindow(int rowCount, int stepIndex) {
        int buildCount = Math.min(Trend.DEFAULT_WINDOW, RUN_COUNT - stepIndex);
        assertThat(measureFailureRate(rowCount, 0.02, run -> run < stepIndex ? 1 : 1.15, stepIndex, buildCount))
                .isGreaterThanOrEqualTo(0.95);
    }

    @ParameterizedTest
    @CsvSource({"1", "20"})
    void aDriftOfOneAndAHalfPercentPerCommitIsDetected(int rowCount) {
        assertThat(measureFailureRate(rowCount, 0.02, run -> Math.pow(1.015, run), RUN_COUNT - 1, 1))
                .isGreaterThanOrEqualTo(0.95);
    }

    @ParameterizedTest
    @CsvSource({"1", "20"})
    void anOldStepAndADriftThatHasEndedRarelyFail(int rowCount) {
        assertThat(measureFailureRate(rowCount, 0.02, run -> run < 12 ? 1 : 1.15, RUN_COUNT - 1, 1))
                .isLessThanOrEqualTo(0.05);
        assertThat(measureFailureRate(rowCount, 0.02, run -> Math.pow(1.015, Math.min(20, run)), 29, 1))
                .isLessThanOrEqualTo(0.05);
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void onSharedRunnersFewBuildsFailAndALargeStepDoesByItsThirdResult(Disturbance disturbance) {
        int historyCount = 30;
        int stepIndex = 50;
        int falseAlarmCount = 0;
        int detectionCount = 0;
        for (int history = 0; history < historyCount; history++) {
            double[][] costs = generateCosts(stepIndex + 3, 20, 0.025, disturbance, run -> run < stepIndex ? 1 : 1.6);
            falseAlarmCount += IntStream.range(1, stepIndex)
                    .map(run -> getExitCode(costs, run))
                    .sum();
            detectionCount += getExitCode(costs, stepIndex + 2);
        }
        assertThat((double) falseAlarmCount / historyCount / (stepIndex - 1)).isLessThanOrEqualTo(0.15);
        assertThat((double) detectionCount / historyCount).isGreaterThanOrEqualTo(0.9);
    }

    /** The fraction of histories in which any of {@code buildCount} builds from {@code firstRun} on fails. */
    private double measureFailureRate(
            int rowCount, double deviation, IntToDoubleFunction firstRowCost, int firstRun, int buildCount) {
        int failureCount = 0;
        for (int history = 0; history < HISTORY_COUNT; history++) {
            double[][] costs =
                    generateCosts(firstRun + buildCount, rowCount, deviation, Disturbance.NONE, firstRowCost);
            failureCount +=
                    IntStream.range(firstRun, costs.length).anyMatch(run -> getExitCode(costs, run) != 0) ? 1 : 0;
        }
        return (double) failureCount / HISTORY_COUNT;
    }

    private int getExitCode(double[][] costs, int latestRun) {
        return Histories.analyzeHistory(latestRun + 1, costs[0].length, hasForks, (run, row) -> costs[run][row])
                .getExitCode();
    }

    private double[][] generateCosts(
            int runCount, int rowCount, double deviation, Disturbance disturbance, IntToDoubleFunction firstRowCost) {
        double[][] costs = new double[runCount][rowCount];
        double logLoad = 0;
        for (int run = 0; run < runCount; run++) {
            logLoad = 0.7 * logLoad + 0.02 * random.nextGaussian();
            boolean slowRunner = random.nextDouble() < 0.25;
            for (int row = 0; row < rowCount; row++) {
                double factor = switch (disturbance) {
                    case NONE -> 1;
                    case OUTLIERS -> random.nextDouble() < 0.03 ? 1.1 + 0.3 * random.nextExponential() : 1;
                    case SLOW_RUNNERS -> slowRunner ? 1.2 : 1;
                    case PERSISTENT_LOAD -> StrictMath.exp(logLoad);
                    case BIMODAL_ROWS -> row % 5 == 1 && random.nextBoolean() ? 1.3 : 1;
                };
                costs[run][row] = (row == 0 ? firstRowCost.applyAsDouble(run) : 1)
                        * factor
                        * StrictMath.exp(deviation * random.nextGaussian());
            }
        }
        return costs;
    }
}
