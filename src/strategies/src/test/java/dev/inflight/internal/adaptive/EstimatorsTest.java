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

    private final AdaptiveLimitAlgorithm algorithm = new AdaptiveLimitAlgorithm();
    private long nowNanos;

    @Test
    void slowStartAtLeastDoublesTheLimitInEachRoundTrip() {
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
            algorithm.onEnd(algorithm.onStart(index, 1, 1), AttemptStatus.IGNORED, false, index, 0);
        }
        assertThat(algorithm.getConcurrencyLimit()).isEqualTo(initialLimit);
        assertThat(algorithm.getSpacingNanos(1)).isZero();
    }

    @Test
    void slowStartResumesIfALowerLimitDoesNotLowerTheLatency() {
        runRounds(2, Integer.MAX_VALUE, _ -> ROUND_TRIP_NANOS);
        runRounds(14, 2000, _ -> 5 * ROUND_TRIP_NANOS);
        assertThat(algorithm.getConcurrencyLimit()).isGreaterThan(1000);
    }

    @Test
    void theLowestDroppedConcurrencySetsTheCapAndARepeatConfirmsIt() {
        ConcurrencyCapEstimator cap = new ConcurrencyCapEstimator();
        cap.beginOverload(13);
        cap.onDrop(10);
        assertThat(cap.endOverload(0, 0)).isFalse();
        assertThat(recordSuccesses(cap, 40)).isEqualTo(11);
        cap.beginOverload(10);
        assertThat(cap.endOverload(0, 0)).isTrue();
        assertThat(recordSuccesses(cap, 40)).isEqualTo(10);
    }

    @Test
    void aDropThatNoCapExplainsRefutesTheCap() {
        ConcurrencyCapEstimator cap = new ConcurrencyCapEstimator();
        cap.beginOverload(10);
        cap.onDrop(0);
        cap.endOverload(0, 0);
        assertThat(cap.getLimit()).isEqualTo(Integer.MAX_VALUE);
    }

    @Test
    void aRateThatCausesNoOverloadIsEventuallyRemoved() {
        RateEstimator rate = new RateEstimator();
        rate.record(1, 1e6);
        rate.beginOverload(2e-6, false);
        rate.endOverload(0);
        assertThat(rate.getRatePerNano()).isEqualTo(1e-6);
        for (int index = 0; index < 1000 && rate.isLimiting(); index++) {
            rate.advance(1e6, 1e6);
        }
        assertThat(rate.getRatePerNano()).isInfinite();
    }

    @Test
    void onlyDropsAboveTheBackgroundIndicateOverload() {
        assertThat(countOverloadsAtOneDropInFour(true)).isZero();
        assertThat(countOverloadsAtOneDropInFour(false)).isGreaterThan(10);
    }

    @Test
    void aRaisedToleranceDecays() {
        OverloadDetector detector = new OverloadDetector(1.5, 0.03);
        assertThat(detector.recordDrop(true)).isTrue();
        detector.raiseTolerance();
        assertThat(detector.recordDrop(true)).isFalse();
        for (int index = 0; index < 200; index++) {
            detector.recordDrop(true);
        }
        assertThat(detector.recordDrop(true)).isTrue();
        assertThat(detector.recordDrop(true)).isTrue();
    }

    private static int countOverloadsAtOneDropInFour(boolean inBackground) {
        OverloadDetector detector = new OverloadDetector(4, 0.1);
        int overloadCount = 0;
        for (int index = 0; index < 1000; index++) {
            detector.recordBackground(inBackground && index % 4 == 0);
            if (index % 4 > 0) {
                detector.onSuccess();
            } else if (detector.recordDrop(false)) {
                overloadCount++;
            }
        }
        return overloadCount;
    }

    /** Returns the limit afterwards. */
    private static int recordSuccesses(ConcurrencyCapEstimator cap, int count) {
        for (int index = 0; index < count; index++) {
            cap.onSuccess(new Sample(0, 10, 1, index, true), 1);
        }
        return cap.getLimit();
    }

    /** Each round fills the limit, which a start can change, and all of its attempts succeed together. */
    private void runRounds(int roundCount, int outerLimit, IntToLongFunction latencyNanosByInFlight) {
        for (int round = 0; round < roundCount; round++) {
            List<Sample> samples = new ArrayList<>();
            while (samples.size() < Math.min(outerLimit, algorithm.getConcurrencyLimit())) {
                samples.add(algorithm.onStart(nowNanos, Math.min(outerLimit, algorithm.getConcurrencyLimit()), 1));
            }
            nowNanos += latencyNanosByInFlight.applyAsLong(samples.size());
            samples.forEach(sample -> algorithm.onEnd(sample, AttemptStatus.SUCCEEDED, false, nowNanos, 0));
        }
    }
}
