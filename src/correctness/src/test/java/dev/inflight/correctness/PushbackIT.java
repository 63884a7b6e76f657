package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.pushback.Capacity;
import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.pushback.Limiter;
import dev.inflight.pushback.Quota;
import dev.inflight.pushback.Scenario;
import dev.inflight.pushback.Score;
import dev.inflight.pushback.ServerConfig;
import dev.inflight.pushback.ServerModel;
import dev.inflight.pushback.Sizing;
import dev.inflight.pushback.Trial;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.SimulatedClock;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The targets for known and adaptive limits, on the simulated clock. GeneratedServersIT covers generated servers. */
class PushbackIT {
    private static final long SECOND_NANOS = 1_000_000_000;

    private final SimulatedClock clock = new SimulatedClock();
    private final SharedLimit adaptive =
            SharedLimit.builder().adaptive().timedBy(clock).build();

    @ParameterizedTest
    @EnumSource
    void configuredAndAdaptiveLimitsMeetTheirTargets(ServerModel server) {
        boolean large = server == ServerModel.CAP_400 || server == ServerModel.PER_MINUTE;
        Scenario scenario = server.createScenario(Sizing.STANDARD.withSize(large ? 0.25 : 1), 1);
        Score known = Trial.simulate(Limiter.CONFIGURED, scenario, 1);
        assertThat(known.timeOverBest()).isLessThanOrEqualTo(1.02);
        assertThat(known.throttledRatio()).isZero();
        assertAdaptiveMeetsTargets(scenario);
    }

    @ParameterizedTest
    @EnumSource(names = {"CAP_4", "SHIFTING", "WORKERS_8", "OVERLOAD"})
    void meetsTargetsForShortAndLongCalls(ServerModel server) {
        assertAdaptiveMeetsTargets(server.createScenario(Sizing.STANDARD.withCall(Duration.ofMillis(5)), 2));
        assertAdaptiveMeetsTargets(server.createScenario(Sizing.STANDARD.withCall(Duration.ofSeconds(5)), 2));
    }

    @ParameterizedTest
    @EnumSource
    void distinguishesTailLatencyFromQueueing(Distribution delays) {
        for (OverloadPolicy overloadPolicy : new OverloadPolicy[] {OverloadPolicy.THROTTLED, OverloadPolicy.QUEUED}) {
            assertAdaptiveMeetsTargets(
                    new Scenario(ServerConfig.of(Capacity.of(24, overloadPolicy)), delays.getLatency(), 12_000, 3));
        }
    }

    @Test
    void distinguishesAUniformSlowdownFromQueueing() {
        AtomicInteger drawCount = new AtomicInteger();
        assertAdaptiveMeetsTargets(new Scenario(
                ServerConfig.of(Capacity.of(20, OverloadPolicy.QUEUED)),
                quantile -> (50 + 100 * quantile) * (drawCount.getAndIncrement() < 4000 ? 1 : 3),
                10_000,
                4));
    }

    /** With a few calls per round trip, a concurrency cap explains the drops too, but wastes the fraction of a slot. */
    @ParameterizedTest
    @ValueSource(ints = {12, 18, 27, 35, 50, 65})
    void learnsAQuotaThatAllowsNoBurst(int perSecond) {
        assertAdaptiveMeetsTargets(new Scenario(
                ServerConfig.of(Quota.ofBucket(perSecond, SECOND_NANOS, 1)), _ -> 100, 200 * perSecond, 5));
    }

    /** The clients disturb each other's probes, so single seeds vary severalfold. */
    @Test
    void twoAdaptiveClientsShareAConcurrencyLimit() {
        List<Score> scores = IntStream.range(0, 15)
                .mapToObj(seed ->
                        Trial.simulate(Limiter.ADAPTIVE, ServerModel.CAP_40.createScenario(Sizing.STANDARD, seed), 2))
                .toList();
        double[] timeRatios =
                scores.stream().mapToDouble(Score::timeOverBest).sorted().toArray();
        double[] throttledRatios =
                scores.stream().mapToDouble(Score::throttledRatio).sorted().toArray();
        assertThat(timeRatios[scores.size() / 2]).as("median time over best").isLessThan(1.15);
        assertThat(timeRatios[scores.size() - 1]).as("worst time over best").isLessThan(1.5);
        assertThat(throttledRatios[scores.size() / 2])
                .as("median throttled ratio")
                .isLessThan(0.02);
    }

    @Test
    void aClientStarvedOfAQuotaRecovers() {
        Scenario scenario = ServerModel.PER_MINUTE.createScenario(Sizing.STANDARD, 1004);
        assertThat(Trial.simulate(Limiter.ADAPTIVE, scenario, 2).timeOverBest()).isLessThan(1.25);
    }

    @Test
    void reportsTheLearnedConcurrencyLimit() {
        AtomicInteger inFlight = new AtomicInteger();
        runJob(2000, () -> {
            if (inFlight.get() == 13) {
                return CompletableFuture.failedFuture(new ThrottledException());
            }
            inFlight.incrementAndGet();
            return completeAfter(100).thenRun(inFlight::decrementAndGet);
        });
        assertThat(adaptive.limit()).isBetween(13, 14);
        assertThat(adaptive.learnedRate()).isEmpty();
    }

    /** The rates avoid one call per round trip, which a concurrency limit of 1 matches as well. */
    @Test
    void reportsTheLearnedRateAndTracksIncreasesAndDecreases() {
        for (int perSecond : new int[] {50, 25, 200}) {
            runJob(perSecond * 60, createTokenBucket(perSecond));
            assertThat(adaptive.learnedRate().orElse(Double.NaN))
                    .as("%d per second, limit %d", perSecond, adaptive.limit())
                    .isBetween(0.8 * perSecond, 2.0 * perSecond);
        }
    }

    @Test
    void anOutageDoesNotRaiseTheLimit() {
        runJob(10, () -> completeAfter(100));
        int before = adaptive.limit();
        runJob(2000, () -> completeAfter(1).thenCompose(none -> CompletableFuture.failedFuture(new IOException())));
        assertThat(adaptive.limit()).isLessThanOrEqualTo(2 * before);
    }

    @Test
    void aServerThatShedsLoadWithErrorsIsNotOverloaded() {
        AtomicInteger inFlight = new AtomicInteger();
        runJob(10_000, () -> {
            boolean shed = inFlight.incrementAndGet() > 20;
            return completeAfter(100).thenRun(() -> {
                inFlight.decrementAndGet();
                if (shed) {
                    throw new IllegalStateException("500");
                }
            });
        });
        assertThat(adaptive.limit()).isBetween(12, 30);
    }

    @Test
    void aPermanentlyThrottledInputDoesNotSlowTheOthers() {
        var job = Strategy.pool(adaptive)
                .mapOutcomes(
                        IntStream.range(0, 5000).boxed().toList(),
                        input -> input % 1000 == 500
                                ? CompletableFuture.failedFuture(new ThrottledException(Duration.ofSeconds(1)))
                                : completeAfter(100));
        clock.runUntilDone(job);
        assertThat(job.progress().failed()).isEqualTo(5);
        // Each of the five inputs is throttled 12 times.
        assertThat(Duration.ofNanos(clock.getNanos())).isLessThan(Duration.ofSeconds(5 * 12 + 15));
    }

    @Test
    void idleTimeDoesNotLowerTheLearnedRate() {
        runJob(5, () -> completeAfter(100));
        clock.runUntilDone(completeAfter(Duration.ofHours(1).toMillis()));
        long startNanos = clock.getNanos();
        runJob(5000, createTokenBucket(50));
        assertThat(Duration.ofNanos(clock.getNanos() - startNanos)).isLessThan(Duration.ofSeconds(110));
    }

    /** A token bucket with a capacity of {@code perSecond} calls, whose throttled responses have no Retry-After. */
    private Supplier<CompletableFuture<Void>> createTokenBucket(int perSecond) {
        long[] fullNanos = {0};
        return () -> {
            long next = Math.max(fullNanos[0], clock.getNanos()) + SECOND_NANOS / perSecond;
            if (next > clock.getNanos() + SECOND_NANOS) {
                return CompletableFuture.failedFuture(new ThrottledException());
            }
            fullNanos[0] = next;
            return completeAfter(100);
        };
    }

    private static void assertAdaptiveMeetsTargets(Scenario scenario) {
        Score score = Trial.simulate(Limiter.ADAPTIVE, scenario, 1);
        assertThat(score.timeOverBest()).as("time over best").isLessThanOrEqualTo(1.15);
        assertThat(score.throttledRatio()).as("throttled ratio").isLessThanOrEqualTo(0.05);
        assertThat(score.latencyOverUnloaded()).as("latency over unloaded").isLessThanOrEqualTo(2);
    }

    private void runJob(int callCount, Supplier<CompletableFuture<Void>> server) {
        var job = Strategy.pool(adaptive).mapOutcomes(Collections.nCopies(callCount, 0), input -> server.get());
        clock.runUntilDone(job);
        job.join();
    }

    private CompletableFuture<Void> completeAfter(long millis) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        var _ = clock.schedule(() -> done.complete(null), millis, MILLISECONDS);
        return done;
    }
}
