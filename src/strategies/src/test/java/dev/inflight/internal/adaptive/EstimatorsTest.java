package dev.inflight.internal.adaptive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.spi.AttemptStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

/** Feeds samples by hand, without a clock or a thread. */
class EstimatorsTest {
    private static final long ROUND_TRIP_NANOS = 1_000_000;

    private final LimitAlgorithm algorithm = new AdaptiveLimitAlgorithm();
    private long nowNanos;

    @Test
    void slowStartDoublesTheLimitInEachRoundTrip() {
        runRounds(6, Integer.MAX_VALUE, _ -> ROUND_TRIP_NANOS);
        assertThat(algorithm.getConcurrencyLimit()).isGreaterThan(200);
    }

    @Test
    void theLimitStaysNearALowerOuterLimit() {
        runRounds(500, 10, _ -> ROUND_TRIP_NANOS);
        assertThat(algorithm.getConcurrencyLimit()).isBetween(10, 40);
        assertThat(algorithm.getRatePerNano()).isInfinite();
    }

    @Test
    void theLimitFollowsTheCapacityOfAQueueInBothDirections() {
        for (int capacity : new int[] {50, 10, 100}) {
            runRounds(300, Integer.MAX_VALUE, inFlight -> ROUND_TRIP_NANOS * Math.max(capacity, inFlight) / capacity);
            assertThat(algorithm.getConcurrencyLimit()).isBetween(capacity * 3 / 4, capacity * 3 / 2);
        }
    }

    @Test
    void ignoredAttemptsChangeNothing() {
        int initialLimit = algorithm.getConcurrencyLimit();
        for (int index = 0; index < 100; index++) {
            algorithm.onEnd(algorithm.onStart(index, 1, 1), AttemptStatus.IGNORED, index, 0);
        }
        assertThat(algorithm.getConcurrencyLimit()).isEqualTo(initialLimit);
        assertThat(algorithm.getSpacingNanos(1)).isZero();
    }

    @Test
    void onlyAConfirmedCapIsHeld() {
        ConcurrencyCapEstimator cap = new ConcurrencyCapEstimator();
        cap.reduce(11, 0, ROUND_TRIP_NANOS);
        recordSuccesses(cap, 20);
        assertThat(cap.getLimit()).isEqualTo(11);
        cap.reduce(11, 2, ROUND_TRIP_NANOS);
        recordSuccesses(cap, 20);
        assertThat(cap.getLimit()).isEqualTo(10);
    }

    @Test
    void aRateThatCausesNoOverloadIsEventuallyRemoved() {
        RateEstimator rate = new RateEstimator();
        rate.onOverload(2e-6, false);
        rate.restart(1e-6, 0, ROUND_TRIP_NANOS);
        assertThat(rate.getRatePerNano()).isEqualTo(1e-6);
        for (int index = 0; index < 1000; index++) {
            rate.onStart(index * ROUND_TRIP_NANOS, ROUND_TRIP_NANOS);
        }
        assertThat(rate.getRatePerNano()).isInfinite();
    }

    @Test
    void onlyDropsAboveTheBackgroundIndicateOverload() {
        OverloadDetector detector = new OverloadDetector();
        assertThat(detector.recordDrop()).isTrue();
        detector.setBackground(4, 200);
        List<Boolean> overloads = new ArrayList<>();
        for (int index = 0; index < 5; index++) {
            overloads.add(detector.recordDrop());
        }
        assertThat(overloads).containsExactly(false, false, false, false, true);
    }

    private static void recordSuccesses(ConcurrencyCapEstimator cap, int count) {
        for (int index = 0; index < count; index++) {
            cap.onSuccess(new Sample(2, 10, 1, index), 3);
        }
    }

    /** Each round fills the limit at once, and all of its attempts succeed together. */
    private void runRounds(int roundCount, int outerLimit, IntToLongFunction latencyNanosByInFlight) {
        for (int round = 0; round < roundCount; round++) {
            int inFlight = Math.min(outerLimit, algorithm.getConcurrencyLimit());
            List<Sample> samples = new ArrayList<>();
            for (int index = 0; index < inFlight; index++) {
                samples.add(algorithm.onStart(nowNanos, inFlight, 1));
            }
            nowNanos += latencyNanosByInFlight.applyAsLong(inFlight);
            samples.forEach(sample -> algorithm.onEnd(sample, AttemptStatus.SUCCEEDED, nowNanos, 0));
        }
    }
}
