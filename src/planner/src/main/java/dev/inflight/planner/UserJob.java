package dev.inflight.planner;

import dev.inflight.workload.Latency;
import java.time.Duration;

/** The job to predict. */
public record UserJob(int callCount, Latency latency, int limit, Pacing pacing) {
    public static final int MAX_CALL_COUNT = 10_000_000;

    private static final int MAX_SHORT_JOB_CALL_COUNT = 100_000;
    private static final int MAX_LONG_JOB_LIMIT = 10_000;

    /** The number of calls to simulate per strategy. A long job gets few draws, and varies little between them. */
    private static final int SIMULATED_CALL_COUNT = 2_000_000;

    /** Bounds the simulation's time and memory. */
    public static int getMaxLimit(int callCount) {
        return callCount > MAX_SHORT_JOB_CALL_COUNT ? MAX_LONG_JOB_LIMIT : Integer.MAX_VALUE;
    }

    /** Odd, so that the median is the middle draw. */
    int getDrawCount() {
        return Math.clamp(SIMULATED_CALL_COUNT / callCount | 1, 3, 399);
    }

    /** Rounded to milliseconds from 10 ms, since it is printed as code. */
    Duration getHedgeDelay() {
        Duration delay = latency.getHedgeAge();
        return delay.toMillis() < 10 ? delay : Duration.ofMillis(Math.round(delay.toNanos() / 1e6));
    }

    /** The lower bound on the mean makespan of any strategy that does not cancel calls. */
    double getWorkPerSlotSeconds() {
        return callCount * latency.getMeanMillis() / 1e3 / Math.min(limit, callCount);
    }

    UserJob withLatency(Latency newLatency) {
        return new UserJob(callCount, newLatency, limit, pacing);
    }
}
