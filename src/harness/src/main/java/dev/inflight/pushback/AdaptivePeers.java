package dev.inflight.pushback;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.AbstractLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import com.netflix.concurrency.limits.limit.WindowedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.ThrottledException;
import java.io.FileNotFoundException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Netflix's concurrency-limits and plain AIMD. Each sets the limit of a {@link SharedLimit}, so it has the same retries and
 * pauses as ours. A throttle is a drop and a 404 is a success. A 500 is a drop with {@code dropsOnFailure}, else ignored.
 */
final class AdaptivePeers {
    private AdaptivePeers() {}

    static Client.Factory createPlainAimd() {
        return createFactory(0, false, PlainAimd::new);
    }

    static Client.Factory createAimd() {
        return createFactory(0, false, () -> AIMDLimit.newBuilder().build());
    }

    static Client.Factory createAimd(
            int initialLimit, int maxLimit, double backoff, int windowMillis, boolean dropsOnFailure) {
        return createFactory(
                windowMillis,
                dropsOnFailure,
                () -> AIMDLimit.newBuilder()
                        .initialLimit(initialLimit)
                        .minLimit(1)
                        .maxLimit(maxLimit)
                        .backoffRatio(backoff)
                        .timeout(1, TimeUnit.DAYS)
                        .build());
    }

    static Client.Factory createVegas() {
        return createFactory(0, false, () -> WindowedLimit.newBuilder().build(VegasLimit.newDefault()));
    }

    /** @param queueFactor a factor on the queue lengths that it steers between */
    static Client.Factory createVegas(
            int initialLimit, int queueFactor, int probeMultiplier, int windowMillis, boolean dropsOnFailure) {
        return createFactory(
                windowMillis,
                dropsOnFailure,
                () -> VegasLimit.newBuilder()
                        .initialLimit(initialLimit)
                        .alphaFunction(limit -> 3 * queueFactor * Math.max(1, (int) Math.log10(limit)))
                        .betaFunction(limit -> 6 * queueFactor * Math.max(1, (int) Math.log10(limit)))
                        .probeMultiplier(probeMultiplier)
                        .build());
    }

    static Client.Factory createGradient2() {
        return createFactory(0, false, Gradient2Limit::newDefault);
    }

    static Client.Factory createGradient2(
            int initialLimit, int maxLimit, double tolerance, int queue, int windowMillis) {
        return createFactory(
                windowMillis,
                false,
                () -> Gradient2Limit.newBuilder()
                        .initialLimit(initialLimit)
                        .minLimit(1)
                        .maxConcurrency(maxLimit)
                        .rttTolerance(tolerance)
                        .queueSize(queue)
                        .build());
    }

    /** With {@code windowMillis} 0, each call is a sample of its own. */
    private static Client.Factory createFactory(int windowMillis, boolean dropsOnFailure, Supplier<Limit> algorithm) {
        return (scenario, clock) -> {
            Limit limit = windowMillis == 0
                    ? algorithm.get()
                    : WindowedLimit.newBuilder()
                            .minWindowTime(windowMillis, TimeUnit.MILLISECONDS)
                            .maxWindowTime(windowMillis, TimeUnit.MILLISECONDS)
                            .build(algorithm.get());
            SharedLimit shared = SharedLimit.builder()
                    .inFlight(limit.getLimit())
                    .timedBy(clock.timer())
                    .build();
            limit.notifyOnChange(calls -> shared.setLimit(Math.max(1, calls)));
            return (inputs, server) -> new SharedLimitClient(shared, scenario).run(inputs, input -> {
                long startNanos = clock.getPeerNanos();
                int inFlight = shared.getStats().inFlight();
                return server.apply(input).whenComplete((_, error) -> {
                    boolean answered = error == null || error instanceof FileNotFoundException;
                    if (answered || dropsOnFailure || error instanceof ThrottledException) {
                        limit.onSample(startNanos, Math.max(1, clock.getPeerNanos() - startNanos), inFlight, !answered);
                    }
                });
            });
        };
    }

    /** TCP Reno's rule: slow start until the first drop, then plus one per round trip, and half on a drop. */
    private static final class PlainAimd extends AbstractLimit {
        private double limit = 4;
        private long reducedNanos = -1;

        PlainAimd() {
            super(4);
        }

        @Override
        protected int _update(long startNanos, long latencyNanos, int inFlight, boolean dropped) {
            if (dropped && startNanos >= reducedNanos) {
                limit = Math.max(1, limit / 2);
                reducedNanos = startNanos + latencyNanos;
            } else if (!dropped && 2 * inFlight >= limit) {
                limit += reducedNanos < 0 ? 1 : 1 / limit;
            }
            return (int) limit;
        }
    }
}
