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
import dev.inflight.pushback.Scenario.Input;
import dev.inflight.pushback.Scenario.Kind;
import dev.inflight.pushback.Score;
import dev.inflight.pushback.ServerConfig;
import dev.inflight.pushback.ServerModel;
import dev.inflight.pushback.Sizing;
import dev.inflight.pushback.Trial;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.SimulatedClock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
        Scenario scenario = server.createScenario(createSizing(large ? 0.25 : 1, 100), 1);
        Score known = Trial.simulate(Limiter.CONFIGURED, scenario, 1);
        assertThat(known.getTimeOver(scenario.computeBestNanos())).isLessThanOrEqualTo(1.02);
        assertThat(known.throttledRatio()).isZero();
        assertAdaptiveMeetsTargets(scenario);
    }

    @ParameterizedTest
    @EnumSource(names = {"CAP_4", "SHIFTING", "WORKERS_8", "OVERLOAD"})
    void meetsTargetsForShortAndLongCalls(ServerModel server) {
        assertAdaptiveMeetsTargets(server.createScenario(createSizing(1, 5), 2));
        assertAdaptiveMeetsTargets(server.createScenario(createSizing(1, 5000), 2));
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

    /** With a few calls per round trip, a cap explains the drops too. Only paced probes of it show that the limit is a rate. */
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
        double[] timeRatios = IntStream.range(0, 15)
                .mapToDouble(seed -> scores.get(seed)
                        .getTimeOver(ServerModel.CAP_40
                                .createScenario(Sizing.STANDARD, seed)
                                .computeBestNanos()))
                .sorted()
                .toArray();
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
        assertThat(Trial.simulate(Limiter.ADAPTIVE, scenario, 2).getTimeOver(scenario.computeBestNanos()))
                .isLessThan(1.25);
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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void slowStartSurvivesNoisyAndSortedLatencies(boolean sorted) {
        ServerConfig unlimited = ServerConfig.of(Capacity.of(Integer.MAX_VALUE, OverloadPolicy.THROTTLED));
        long slowRunCount = IntStream.range(0, 100)
                .mapToObj(seed -> new Random(seed))
                .map(random -> DoubleStream.generate(() -> 100e6 * Math.exp(0.5 * random.nextGaussian()))
                        .limit(1000))
                .map(nanos -> (sorted ? nanos.sorted() : nanos)
                        .mapToObj(each -> new Input(Kind.NORMAL, (long) each, 1, 0))
                        .toList())
                .map(inputs -> new Scenario(unlimited, inputs, 1, 1, 0))
                .filter(scenario -> Trial.simulate(Limiter.ADAPTIVE, scenario, 1)
                                .elapsedNanos()
                        > 2 * Trial.simulate(Limiter.PLAIN_AIMD, scenario, 1).elapsedNanos())
                .count();
        assertThat(slowRunCount).isLessThanOrEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"QUEUED", "SLOWED"})
    void cachedResponsesDoNotHideAQueue(OverloadPolicy overloadPolicy) {
        Random random = new Random(1);
        List<Input> inputs = Stream.generate(() -> random.nextInt(10) < 7
                        ? new Input(Kind.CACHED, 2_000_000, 1, 0)
                        : new Input(Kind.NORMAL, random.nextLong(100_000_000, 300_000_000), 1, 0))
                .limit(50_000)
                .toList();
        Scenario scenario = new Scenario(ServerConfig.of(Capacity.of(95, overloadPolicy)), inputs, 1, 1, 0);
        Score score = Trial.simulate(Limiter.ADAPTIVE, scenario, 1);
        assertThat(score.latencyOverUnloaded()).isLessThan(2.5);
        assertThat(score.getTimeOver(
                        Trial.simulate(Limiter.CONFIGURED, scenario, 1).elapsedNanos()))
                .isLessThan(1.6);
    }

    @Test
    void aLowLimitRisesWhenEveryCallersDeadlinePassesInTheQueue() {
        AtomicInteger inFlight = new AtomicInteger();
        runJob(
                2000,
                () -> completeAfter(50L * Math.max(2, inFlight.incrementAndGet()))
                        .thenRun(inFlight::decrementAndGet));
        assertThat(adaptive.limit()).isLessThan(10);

        List<CompletableFuture<Void>> calls = new ArrayList<>();
        for (int index = 0; index < 10_000; index++) {
            CompletableFuture<Void> call = adaptive.call(() -> completeAfter(100));
            var _ = clock.schedule(() -> call.completeExceptionally(new TimeoutException()), 300, MILLISECONDS);
            calls.add(call);
            clock.runUntilDone(completeAfter(2));
        }
        assertThat(calls.subList(8000, 9000)).noneMatch(CompletableFuture::isCompletedExceptionally);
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

    private static Sizing createSizing(double size, long callMillis) {
        return new Sizing(size, Duration.ofMillis(callMillis), Duration.ofSeconds(1), 1, Sizing.STANDARD.longest());
    }

    private static void assertAdaptiveMeetsTargets(Scenario scenario) {
        Score score = Trial.simulate(Limiter.ADAPTIVE, scenario, 1);
        assertThat(score.getTimeOver(scenario.computeBestNanos()))
                .as("time over best")
                .isLessThanOrEqualTo(1.15);
        assertThat(score.lostRatio()).as("lost ratio").isZero();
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
