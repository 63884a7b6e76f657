package dev.inflight.pushback;

import dev.failsafe.ExecutionContext;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import dev.failsafe.RetryPolicy;
import dev.failsafe.internal.ClockedRateLimiters;
import dev.inflight.ThrottledException;
import dev.inflight.workload.Operation;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.TimeMeter;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.LongUnaryOperator;

/**
 * A peer's rate limiter, configured with the server's quota, and the job around it, which the peers leave to their users.
 * A counter keeps the server's concurrency limit. A call is retried in its slot until it succeeds, with the library's
 * default delays. All of it runs on the timer's thread.
 */
final class FixedPeer implements Client {
    /** Resilience4j hands out a period's permits at once, so short periods make its starts more even. */
    private static final int SLICES = 10;

    private final Scenario scenario;
    private final ScaledClock clock;
    /** Reserves a weight, and returns the nanoseconds to wait before using it. */
    private final LongUnaryOperator pacer;

    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private int inFlight;
    private boolean pacing;

    private FixedPeer(
            Scenario scenario, ScaledClock clock, BiFunction<Quota, ScaledClock, LongUnaryOperator> createPacer) {
        this.scenario = scenario;
        this.clock = clock;
        pacer = scenario.rules()
                .quota()
                .map(quota -> createPacer.apply(quota, clock))
                .orElse(_ -> 0);
    }

    static Client createResilience4j(Scenario scenario, ScaledClock clock) {
        return new FixedPeer(scenario, clock, FixedPeer::createResilience4jPacer);
    }

    static Client createBucket4j(Scenario scenario, ScaledClock clock) {
        return new FixedPeer(scenario, clock, FixedPeer::createBucket4jPacer);
    }

    static Client createFailsafe(Scenario scenario, ScaledClock clock) {
        return new FixedPeer(scenario, clock, FixedPeer::createFailsafePacer);
    }

    @Override
    public CompletableFuture<?> run(List<Integer> inputs, Operation server) {
        FailsafeExecutor<Integer> retries = Failsafe.with(RetryPolicy.<Integer>builder()
                        .withMaxAttempts(-1)
                        .withDelayFn(this::getRetryDelay)
                        .build())
                .with(clock.timer());
        clock.schedule(0, () -> admit(inputs.iterator(), input -> retries.getStageAsync(() -> server.apply(input))));
        return done;
    }

    private void admit(Iterator<Integer> inputs, Operation server) {
        while (!pacing
                && inputs.hasNext()
                && inFlight < scenario.rules().capacity().getLimitAt(clock.getNanos())) {
            int input = inputs.next();
            long waitNanos = pacer.applyAsLong(scenario.inputs().get(input).weight());
            inFlight++;
            pacing = waitNanos > 0;
            clock.schedule(waitNanos, () -> {
                pacing &= waitNanos == 0;
                var _ = server.apply(input).whenComplete((_, _) -> {
                    inFlight--;
                    admit(inputs, server);
                });
                admit(inputs, server);
            });
        }
        if (inFlight == 0) {
            done.complete(true);
        }
    }

    private Duration getRetryDelay(ExecutionContext<Integer> call) {
        double factor = Math.scalb(1.0, call.getAttemptCount() - 1);
        return call.getLastException() instanceof ThrottledException throttle
                ? throttle.delay().orElse(clock.fromPeerMillis(Math.min(8000, 50 * factor)))
                : clock.fromPeerMillis(Math.min(10_000, 100 * factor));
    }

    private static LongUnaryOperator createFailsafePacer(Quota quota, ScaledClock clock) {
        var limiter = ClockedRateLimiters.createSmooth(
                Duration.ofNanos(Math.ceilDiv(quota.periodNanos(), quota.amount())), clock::getNanos);
        return weight -> limiter.reservePermits(Math.toIntExact(weight)).toNanos();
    }

    private static LongUnaryOperator createResilience4jPacer(Quota quota, ScaledClock clock) {
        long permits = quota.kind() != Quota.Kind.TOKEN_BUCKET ? quota.amount() : Math.max(1, quota.burst() / SLICES);
        RateLimiterConfig config = RateLimiterConfig.custom()
                .limitForPeriod(Math.toIntExact(permits))
                .limitRefreshPeriod(
                        Duration.ofNanos((long) Math.ceil((double) quota.periodNanos() * permits / quota.amount())))
                .timeoutDuration(Duration.ofDays(1))
                .build();
        RateLimiter limiter = RateLimiter.of("job", config, clock::getNanos);
        return weight -> limiter.reservePermission(Math.toIntExact(weight));
    }

    private static LongUnaryOperator createBucket4jPacer(Quota quota, ScaledClock clock) {
        Duration period = Duration.ofNanos(quota.periodNanos());
        Bucket bucket = Bucket.builder()
                .addLimit(limit -> quota.kind() != Quota.Kind.TOKEN_BUCKET
                        ? limit.capacity(quota.amount()).refillIntervally(quota.amount(), period)
                        : limit.capacity(Math.max(1, quota.burst() / 2)).refillGreedy(quota.amount(), period))
                .withCustomTimePrecision(new TimeMeter() {
                    @Override
                    public long currentTimeNanos() {
                        return clock.getNanos();
                    }

                    @Override
                    public boolean isWallClockBased() {
                        return false;
                    }
                })
                .build();
        return bucket::consumeIgnoringRateLimits;
    }
}
