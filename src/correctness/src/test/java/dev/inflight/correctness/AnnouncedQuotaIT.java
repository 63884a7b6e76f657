package dev.inflight.correctness;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Blocking;
import dev.inflight.KeyedLimit;
import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.correctness.GeneratedQuotaJob.Score;
import dev.inflight.quota.HeaderFormat;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Limits that follow quota headers and actual weights, on the simulated clock. */
class AnnouncedQuotaIT {
    private static final Map<String, List<String>> EXHAUSTED = Map.of("RateLimit", List.of("\"default\";r=0;t=30"));

    private final SimulatedClock clock = new SimulatedClock();
    private final List<Long> startSeconds = new ArrayList<>();

    @ParameterizedTest
    @EnumSource
    void headersAloneGiveNearlyTheBestTime(HeaderFormat format) {
        List<Score> scores = runJobs(seed -> new GeneratedQuotaJob(seed, format, false).runWithHeaders());

        assertThat(scores.stream().mapToDouble(Score::timeOverBest).sorted().toArray()[scores.size() / 2])
                .isBetween(0.99, 1.05);
        assertThat(getThrottledShare(scores)).isLessThanOrEqualTo(0.001);
    }

    @ParameterizedTest
    @EnumSource
    void anotherClientOnTheQuotaCausesLittleThrottling(HeaderFormat format) {
        assertThat(getThrottledShare(runJobs(seed -> new GeneratedQuotaJob(seed, format, true).runWithHeaders())))
                .isLessThanOrEqualTo(0.003);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refundsMakeAnOverestimateNearlyAsFastAsTheExactWeight(boolean usesBurst) {
        LongFunction<GeneratedQuotaJob> createJob = seed -> new GeneratedQuotaJob(seed, HeaderFormat.OPENAI, false);
        List<Score> exact = runJobs(seed -> createJob.apply(seed).runWithActualWeight(usesBurst, 1));
        List<Score> overestimated = runJobs(seed -> createJob.apply(seed).runWithActualWeight(usesBurst, 4));

        assertThat(overestimated.stream().mapToDouble(Score::timeOverBest).sum())
                .isLessThan(
                        1.1 * exact.stream().mapToDouble(Score::timeOverBest).sum());
        assertThat(getThrottledShare(overestimated)).isZero();
    }

    @Test
    void aBudgetOverManyPeriodsFollowsATokenBucket() {
        List<Score> scores =
                runJobs(seed -> new GeneratedQuotaJob(seed, HeaderFormat.OPENAI, false).runAsTokenBucket(4));

        assertThat(scores).allMatch(score -> score.timeOverBest() <= 1.1);
        assertThat(getThrottledShare(scores)).isZero();
    }

    @Test
    void aCostThatAnotherClientInflatedDoesNotBlockLaterWindows() {
        assertThat(new GeneratedQuotaJob(106, HeaderFormat.GITHUB, true)
                        .runWithHeaders()
                        .timeOverBest())
                .isLessThan(1.5);
    }

    @Test
    void refundsOfSmallWeightsLoseNothingToRounding() {
        SharedLimit limit = SharedLimit.builder()
                .budget(600, Duration.ofMinutes(1))
                .timedBy(clock)
                .build();
        Function<Integer, CompletableFuture<Integer>> operation = input -> {
            CompletableFuture<Integer> result = new CompletableFuture<>();
            var _ = clock.schedule(() -> result.complete(input), 130_000_000, NANOSECONDS);
            return result;
        };

        clock.runUntilDone(Strategy.pool(limit)
                .weighing((Integer _) -> 12)
                .map(IntStream.range(0, 180).boxed().toList(), Operations.withActualWeight(operation, _ -> 3)));

        // The actual weight is 540, at 10 per second.
        assertThat(clock.getNanos()).isBetween(SECONDS.toNanos(53), SECONDS.toNanos(55));
    }

    @Test
    void refundsNeverRaiseABurst() {
        SharedLimit limit = SharedLimit.builder()
                .budget(36_000, Duration.ofHours(1), 600)
                .timedBy(clock)
                .build();
        var strategy = Strategy.pool(limit).weighing((Integer _) -> 100);
        List<Integer> inputs = IntStream.range(0, 6).boxed().toList();
        clock.runUntilDone(
                strategy.map(inputs, Operations.withActualWeight(CompletableFuture::completedFuture, _ -> 0)));
        clock.runUntilDone(clock.schedule(() -> {}, 300, SECONDS));

        var job = strategy.map(IntStream.range(0, 20).boxed().toList(), _ -> new CompletableFuture<Integer>());

        assertThat(job.progress().started()).isEqualTo(6);
    }

    @Test
    void anExhaustedQuotaDelaysALimitThatIsNotAdaptive() {
        SharedLimit limit = SharedLimit.builder().inFlight(1).timedBy(clock).build();

        clock.runUntilDone(Strategy.pool(limit).map(List.of(0, 1, 2), createOperation(EXHAUSTED)));

        assertThat(startSeconds).containsExactly(0L, 30L, 60L);
    }

    @Test
    void aConfiguredRateStaysACeiling() {
        SharedLimit limit = SharedLimit.builder()
                .rate(1, Duration.ofSeconds(2))
                .timedBy(clock)
                .build();

        clock.runUntilDone(Strategy.pool(limit)
                .map(List.of(0, 1, 2), createOperation(Map.of("RateLimit", List.of("a;r=900;t=1")))));

        assertThat(startSeconds).containsExactly(0L, 2L, 4L);
    }

    @Test
    void aBlockingCallReportsItsHeadersUnderCall() {
        SharedLimit limit = SharedLimit.builder().inFlight(1).timedBy(clock).build();
        var operation =
                Operations.withRateLimitHeaders(Blocking.of((Integer _) -> EXHAUSTED, clock), headers -> headers);
        clock.runUntilDone(limit.call(() -> operation.apply(0)));

        clock.runUntilDone(limit.call(() -> createOperation(Map.of()).apply(0)));

        assertThat(startSeconds).containsExactly(30L);
    }

    @Test
    void aKeyWithAnExhaustedQuotaIsNotEvictedAndDelaysNoOtherKey() {
        KeyedLimit<Integer> limits =
                SharedLimit.builder().inFlight(1).timedBy(clock).buildPerKey();
        var strategy = Strategy.pool(4).perKey((Integer key) -> key, limits);
        clock.runUntilDone(strategy.map(List.of(0), createOperation(EXHAUSTED)));
        clock.runUntilDone(
                strategy.forEach(IntStream.range(1, 15_000).boxed().toList(), CompletableFuture::completedFuture));

        clock.runUntilDone(strategy.map(List.of(0, 1), createOperation(Map.of())));

        assertThat(startSeconds).containsExactly(0L, 0L, 30L);
    }

    private Function<Integer, CompletableFuture<Integer>> createOperation(Map<String, List<String>> headers) {
        return Operations.withRateLimitHeaders(
                input -> {
                    startSeconds.add(clock.getNanos() / SECONDS.toNanos(1));
                    return completedFuture(input);
                },
                _ -> headers);
    }

    private static List<Score> runJobs(LongFunction<Score> runJob) {
        return LongStream.range(0, 3).mapToObj(runJob).toList();
    }

    private static double getThrottledShare(List<Score> scores) {
        return (double) scores.stream().mapToInt(Score::throttledCount).sum()
                / scores.stream().mapToInt(Score::callCount).sum();
    }
}
