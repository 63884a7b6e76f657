package dev.inflight.bench;

import dev.inflight.contender.Contender;
import dev.inflight.simulation.Timeline;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Latency;

/** Estimates the duration of a {@link TimedJob} by simulating its first calls. */
final class JobDuration {
    private static final int MAX_SIMULATED_CALLS = 2000;

    private JobDuration() {}

    /** A contender outside the registry counts as a pool. */
    static double estimateSeconds(BenchmarkCase row) {
        // A latency file is scaled to about the same mean as lognormal, and may take long to read.
        Latency latency = Ids.find(Distribution.class, row.getParam("distribution"))
                .orElse(Distribution.LOGNORMAL)
                .getLatency();
        Contender schedule = row.findContender().orElse(Contender.POOL).getSchedule();
        int limit = row.getIntParam("limit");
        int callCount = row.getIntParam("operations");
        int simulatedCount = Math.min(callCount, MAX_SIMULATED_CALLS);
        Delays delays = Delays.draw(latency, simulatedCount, Delays.SEED);
        double scale = Math.max(1, (double) callCount / Math.max(simulatedCount, schedule.getMaxInFlight(limit)));
        return scale
                * Timeline.of(schedule, delays, limit, latency.getHedgeAge()).makespanNanos()
                / 1e9;
    }
}
