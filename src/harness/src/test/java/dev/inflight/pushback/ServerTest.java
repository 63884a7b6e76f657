package dev.inflight.pushback;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.ThrottledException;
import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.pushback.Disturbances.Backends;
import dev.inflight.pushback.Scenario.Input;
import dev.inflight.pushback.Scenario.Kind;
import dev.inflight.workload.SimulatedClock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The servers and their best times, on cases that can be computed by hand. Every call takes 100 ms. */
class ServerTest {
    private static final long SECOND = 1_000_000_000;

    private final SimulatedClock clock = new SimulatedClock();

    @Test
    void aCapThrottlesExcessCalls() {
        assertThat(callConcurrently(ServerConfig.of(Capacity.of(2, OverloadPolicy.THROTTLED)), 3))
                .containsExactly("100 ms", "100 ms", "throttled");
    }

    @Test
    void workersQueueExcessCalls() {
        assertThat(callConcurrently(ServerConfig.of(Capacity.of(2, OverloadPolicy.QUEUED)), 5))
                .containsExactly("100 ms", "100 ms", "200 ms", "200 ms", "300 ms");
    }

    @Test
    void overloadRaisesLatencyQuadratically() {
        assertThat(callConcurrently(ServerConfig.of(Capacity.of(2, OverloadPolicy.SLOWED)), 4))
                .containsExactly("100 ms", "100 ms", "225 ms", "400 ms");
    }

    @Test
    void aBucketsRetryAfterIsInWholeSeconds() {
        assertThat(callConcurrently(
                        ServerConfig.of(Quota.ofBucket(2, SECOND, 2)).withRetryAfter(SECOND), 3))
                .containsExactly("100 ms", "100 ms", "throttled for 1 s");
    }

    @Test
    void aWindowsRetryAfterIsItsRemainingTime() {
        assertThat(callConcurrently(
                        ServerConfig.of(Quota.ofWindow(1, 60 * SECOND)).withRetryAfter(SECOND), 2))
                .containsExactly("100 ms", "throttled for 60 s");
    }

    @Test
    void aQueuedCallFailsAfterTheQueueTimeout() {
        Capacity capacity = new Capacity(new TreeMap<>(Map.of(0L, 1)), OverloadPolicy.QUEUED, SECOND * 15 / 100, 0);
        assertThat(callConcurrently(ServerConfig.of(capacity), 3)).containsExactly("100 ms", "200 ms", "failed");
    }

    @Test
    void aSlidingLogCanCountRejections() {
        for (Quota.Kind kind : List.of(Quota.Kind.SLIDING_LOG, Quota.Kind.SLIDING_LOG_WITH_REJECTIONS)) {
            Quota.State log = new Quota(kind, 1, 10, 1, Long.MAX_VALUE, 1).open(0);
            assertThat(log.tryConsume(1, 0)).isZero();
            assertThat(log.tryConsume(1, 6)).isEqualTo(kind == Quota.Kind.SLIDING_LOG ? 4 : 10);
            assertThat(log.tryConsume(1, 10) == 0).isEqualTo(kind == Quota.Kind.SLIDING_LOG);
        }
    }

    @Test
    void aCallOverTheQuotaBeginsABan() {
        ServerConfig rules = new ServerConfig(
                Capacity.UNLIMITED, Optional.of(Quota.ofWindow(1, SECOND)), SECOND, 30 * SECOND, Disturbances.NONE);
        assertThat(callConcurrently(rules, 2)).containsExactly("100 ms", "throttled for 30 s");
    }

    @Test
    void theFirstBackendIsSlowAndAGcPauseDelaysResponses() {
        Disturbances disturbances =
                new Disturbances(0, _ -> 1, _ -> 0, 0, now -> Math.max(0, SECOND / 5 - now), 0, new Backends(2, 3, 0));
        assertThat(callConcurrently(new ServerConfig(Capacity.UNLIMITED, Optional.empty(), 0, 0, disturbances), 3))
                .containsExactly("300 ms", "200 ms", "300 ms");
    }

    @Test
    void idleTimesAndDeadInputsAreNotHeldAgainstALimiter() {
        List<Input> inputs = List.of(new Input(Kind.ALWAYS_404, SECOND, 1, 0), new Input(Kind.NORMAL, SECOND, 1, 0));
        Score score = Trial.simulate(
                Limiter.ADAPTIVE, new Scenario(ServerConfig.of(Capacity.UNLIMITED), inputs, 3, 2, 60 * SECOND), 1);
        assertThat(score).isEqualTo(new Score(2 * SECOND, 0, 1, 0));
    }

    @Test
    void aLostInputAddsToTheTime() {
        List<Input> inputs = List.of(new Input(Kind.NORMAL, SECOND, 1, 1), new Input(Kind.NORMAL, SECOND, 1, 0));
        Score score =
                Trial.simulate(Limiter.ADAPTIVE, new Scenario(ServerConfig.of(Capacity.UNLIMITED), inputs, 1, 1, 0), 1);
        assertThat(score.getTimeOver(SECOND)).isEqualTo(2);
    }

    @Test
    void theBestTimeUsesEverySlotAndEveryToken() {
        assertThat(getBestMillis(ServerConfig.of(Capacity.of(4, OverloadPolicy.THROTTLED)), 40))
                .isEqualTo(1000);
        assertThat(getBestMillis(ServerConfig.of(Quota.ofBucket(2, SECOND, 2)), 10))
                .isEqualTo(4100);
        assertThat(getBestMillis(ServerConfig.of(Quota.ofWindow(5, 60 * SECOND)), 11))
                .isEqualTo(120_100);
        Capacity growing = new Capacity(new TreeMap<>(Map.of(0L, 1, SECOND, 10)), OverloadPolicy.THROTTLED);
        assertThat(getBestMillis(ServerConfig.of(growing), 30)).isEqualTo(1200);
    }

    @Test
    void theScoreIsCountedAtTheServer() {
        Scenario queue = scenario(ServerConfig.of(Capacity.of(2, OverloadPolicy.QUEUED)), 400);
        Score score = Trial.simulate(SharedLimitClient.createFactory(limit -> limit.inFlight(6)), queue, 1);
        assertThat(score.getTimeOver(queue.computeBestNanos())).isEqualTo(1);
        assertThat(score.throttledRatio()).isZero();
        assertThat(score.latencyOverUnloaded()).isCloseTo(3, within(0.02));
    }

    @ParameterizedTest
    @EnumSource
    void everyLimiterFinishesOnEveryServerAndNoneBeatsTheBestTime(Limiter limiter) {
        Sizing small = new Sizing(0.25, Duration.ofMillis(100), Duration.ofSeconds(1), 0.02, Sizing.STANDARD.longest());
        for (ServerModel server : ServerModel.values()) {
            Scenario scenario = server.createScenario(small, 1);
            Score score = Trial.simulate(limiter, scenario, 1);
            assertThat(score.lostRatio()).as(server.getId()).isZero();
            assertThat(score.getTimeOver(scenario.computeBestNanos()))
                    .as(server.getId())
                    .isGreaterThan(0.97);
        }
    }

    private static Scenario scenario(ServerConfig rules, int inputs) {
        return new Scenario(rules, share -> 100, inputs, 1);
    }

    private static long getBestMillis(ServerConfig rules, int inputs) {
        return scenario(rules, inputs).computeBestNanos() / 1_000_000;
    }

    private List<String> callConcurrently(ServerConfig rules, int calls) {
        Server server = new Server(scenario(rules, calls), ScaledClock.startNow(clock, 1));
        List<CompletableFuture<String>> outcomes = IntStream.range(0, calls)
                .mapToObj(input -> server.apply(input)
                        .handle((answer, error) ->
                                error instanceof IOException ? "failed" : describe((ThrottledException) error)))
                .toList();
        outcomes.forEach(clock::runUntilDone);
        return outcomes.stream().map(CompletableFuture::join).toList();
    }

    private String describe(ThrottledException throttle) {
        return throttle == null
                ? clock.getNanos() / 1_000_000 + " ms"
                : throttle.delay()
                        .map(Duration::toSeconds)
                        .map(seconds -> "throttled for " + seconds + " s")
                        .orElse("throttled");
    }
}
