package dev.inflight.run;

import dev.inflight.suite.BenchmarkCase;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.Defaults;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.TimeValue;

/**
 * The expected duration of one row.
 *
 * @param forkCount 0 if the row runs in this JVM
 * @param forkSeconds the approximate duration of one fork on two cores
 */
public record DurationEstimate(BenchmarkCase row, int forkCount, double forkSeconds) {
    private static final double FORK_STARTUP_SECONDS = 0.7;

    static DurationEstimate of(BenchmarkCase row, Options overrides, BenchmarkListEntry annotations) {
        double jobSeconds = row.descriptor().estimateJobSeconds(row);
        int warmupCount = overrides
                .getWarmupIterations()
                .orElse(annotations.getWarmupIterations().orElse(Defaults.WARMUP_ITERATIONS));
        TimeValue warmupTime =
                overrides.getWarmupTime().orElse(annotations.getWarmupTime().orElse(Defaults.WARMUP_TIME));
        int iterationCount = overrides
                .getMeasurementIterations()
                .orElse(annotations.getMeasurementIterations().orElse(Defaults.MEASUREMENT_ITERATIONS));
        TimeValue iterationTime = overrides
                .getMeasurementTime()
                .orElse(annotations.getMeasurementTime().orElse(Defaults.MEASUREMENT_TIME));
        return new DurationEstimate(
                row,
                overrides.getForkCount().orElse(annotations.getForks().orElse(Defaults.MEASUREMENT_FORKS)),
                FORK_STARTUP_SECONDS
                        + row.descriptor().getSetupSeconds()
                        + warmupCount * getIterationSeconds(warmupTime, jobSeconds)
                        + iterationCount * getIterationSeconds(iterationTime, jobSeconds));
    }

    /** Returns the row with half its forks, but not fewer than the two that an interval needs. */
    DurationEstimate halveForkCount() {
        return new DurationEstimate(row, Math.min(forkCount, Math.max(2, Math.ceilDiv(forkCount, 2))), forkSeconds);
    }

    /** Returns how many times JMH is started for the row. */
    public int getLaunchCount() {
        return Math.max(1, forkCount);
    }

    public double getTotalSeconds() {
        return getLaunchCount() * forkSeconds;
    }

    /** An iteration ends with the first job that ends after {@code iterationTime}. */
    private static double getIterationSeconds(TimeValue iterationTime, double jobSeconds) {
        double seconds = iterationTime.convertTo(TimeUnit.MICROSECONDS) / 1e6;
        return jobSeconds > 0 ? jobSeconds * Math.ceil(seconds / jobSeconds) : seconds;
    }
}
