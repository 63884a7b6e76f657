package dev.inflight.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.simulation.ScheduleModel.StartLimiter;
import dev.inflight.testing.RateWindowVector;
import dev.inflight.testing.RateWindowVector.Call;
import dev.inflight.testing.RateWindowVector.Step;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class QuotaModelTest {
    private static final double MILLI = 1e6;

    /** A plan's amount never changes, so a vector ends at its first change. */
    @ParameterizedTest(name = "{0}")
    @MethodSource(RateWindowVector.SOURCE)
    void agreesWithTheVectors(RateWindowVector vector) {
        RateLimit limit = new RateLimit(vector.amount(), Duration.ofMillis(vector.periodMillis()), vector.burst());
        QuotaModel model = new QuotaModel(
                limit, (double) vector.estimatedWeight(), (double) vector.actualWeight(), StartLimiter.UNLIMITED);
        for (Step step : vector.steps()) {
            if (!(step instanceof Call(long readyMillis, long startMillis))) {
                break;
            }
            double startNanos = model.advanceToNextStart(readyMillis * MILLI);
            model.recordAttempt(startNanos, startNanos);

            assertThat(Math.round(startNanos / MILLI))
                    .as("%s", step)
                    .isCloseTo(startMillis, within(vector.getToleranceMillis()));
        }
    }
}
