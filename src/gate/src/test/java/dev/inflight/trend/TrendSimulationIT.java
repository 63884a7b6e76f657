package dev.inflight.trend;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The error rates of {@code trend} on seeded histories of 24 results, with normal noise between runs. */
class TrendSimulationIT {
    private static final int HISTORY_COUNT = 300;
    private static final int RUN_COUNT = 24;

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({"1, 0.02", "20, 0.02", "100, 0.02", "1, 0.1", "20, 0.1"})
    void unchangedCodeRarelyFails(int rowCount, double deviation) {
        assertThat(measureFailureRate(rowCount, deviation, _ -> 1)).isLessThanOrEqualTo(0.05);
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "1, 12", "1, 23", "20, 1", "20, 12", "20, 23", "100, 23"})
    void aStepOfFifteenPercentIsDetectedAtAnyPosition(int rowCount, int stepIndex) {
        assertThat(measureFailureRate(rowCount, 0.02, run -> run < stepIndex ? 1 : 1.15))
                .isGreaterThanOrEqualTo(0.95);
    }

    @ParameterizedTest
    @CsvSource({"1", "20"})
    void aDriftOfOneAndAHalfPercentPerCommitIsDetected(int rowCount) {
        assertThat(measureFailureRate(rowCount, 0.02, run -> Math.pow(1.015, run)))
                .isGreaterThanOrEqualTo(0.95);
    }

    private double measureFailureRate(int rowCount, double deviation, IntToDoubleFunction firstRowCost) {
        int failureCount = 0;
        for (int history = 0; history < HISTORY_COUNT; history++) {
            failureCount += Histories.analyzeHistory(
                            RUN_COUNT,
                            rowCount,
                            (run, row) -> (row == 0 ? firstRowCost.applyAsDouble(run) : 1)
                                    * StrictMath.exp(deviation * random.nextGaussian()))
                    .getExitCode();
        }
        return (double) failureCount / HISTORY_COUNT;
    }
}
