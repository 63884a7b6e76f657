package dev.inflight.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.simulation.ScheduleModel.StartLimiter;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class QuotaModelTest {
    private static final double MILLI = 1e6;

    /** A plan's amount never changes, so a vector ends at its first change. */
    @ParameterizedTest(name = "{0}")
    @CsvFileSource(files = "../strategies/src/test/resources/rate-window-vectors.csv")
    void agreesWithTheVectors(
            String name,
            long amount,
            long periodMillis,
            long burst,
            double estimatedWeight,
            double actualWeight,
            String steps) {
        RateLimit limit = new RateLimit(amount, Duration.ofMillis(periodMillis), burst);
        QuotaModel model = new QuotaModel(limit, estimatedWeight, actualWeight, StartLimiter.UNLIMITED);
        for (String step : steps.split(" =", -1)[0].split(" ", -1)) {
            String[] times = step.split(">", -1);
            double startNanos = model.advanceToNextStart(Double.parseDouble(times[0]) * MILLI);
            model.recordAttempt(startNanos, startNanos);

            assertThat(startNanos / MILLI)
                    .as(step)
                    .isCloseTo(Double.parseDouble(times[1]), within(periodMillis / 100.0));
        }
    }
}
