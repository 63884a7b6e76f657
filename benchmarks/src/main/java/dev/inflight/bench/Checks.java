package dev.inflight.bench;

import dev.inflight.contender.Contender;
import java.util.List;

/** Verifies a timed job, so that a wrong result gets no score. */
final class Checks {
    private Checks() {}

    static void verifyOrder(List<Integer> expected, List<Integer> actual) {
        verifyCondition(expected.equals(actual), "the results are incomplete or not in input order");
    }

    static void verifyPeak(int limit, int peak) {
        verifyCondition(peak <= limit, peak + " calls were in flight, above the limit of " + limit);
    }

    static void verifyCallCount(Contender contender, int inputCount, int callCount) {
        verifyCondition(
                callCount >= inputCount && callCount <= contender.getMaxCallCount(inputCount),
                callCount + " calls were made for " + inputCount + " inputs");
    }

    static void verifyCondition(boolean condition, String message) {
        if (!condition) {
            throw new IllegalStateException(message);
        }
    }
}
