package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rates and budgets, as the server counts them. */
@SuppressWarnings("FutureReturnValueIgnored") // The tests assert on the server's request log.
class QuotaTest {
    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @CsvSource({"1,P1D,400", "2,PT1S,500", "50,PT1S,1000", "600,PT1M,2000", "10000,PT1S,30000"})
    void aRateIsReachedEvenlyAndNeverExceeded(long calls, Duration period, int count) {
        SharedLimit api = server.createLimitBuilder().rate(calls, period).build();

        server.awaitResult(Strategy.pool(api).forEach(createInputs(count), server));

        long intervalNanos = period.toNanos() / calls;
        assertThat(server.requests).hasSize(count);
        assertThat(server.getMaxWindowWeight(period)).isLessThanOrEqualTo(calls);
        assertThat(server.getArrivalIntervals().stream().filter(interval -> interval < intervalNanos))
                .isEmpty();
        assertThat(server.getArrivalTimes().get(count - 1)).isLessThan((long) (1.01 * intervalNanos * (count - 1)));
    }

    @Test
    void aTimerThatIsAlwaysLateStillReachesAHighRate() {
        SharedLimit api = SharedLimit.builder()
                .rate(10_000, ofSeconds(1))
                .timedBy(createLateTimer(MILLISECOND_NANOS))
                .build();

        server.awaitResult(Strategy.pool(api).forEach(createInputs(30_000), server));

        assertThat(server.getMaxWindowWeight(ofSeconds(1))).isLessThanOrEqualTo(10_000);
        assertThat(server.getMaxWindowWeight(ofMillis(10))).isLessThan(150);
        assertThat(server.clock.getNanos()).isLessThan(3060 * MILLISECOND_NANOS);
    }

    @Test
    void aBurstStartsTogetherAndStillFitsTheWindow() {
        SharedLimit api =
                server.createLimitBuilder().rate(100, ofSeconds(1), 30).build();

        server.awaitResult(Strategy.pool(api).forEach(createInputs(1000), server));

        assertThat(server.getArrivalTimes()).filteredOn(time -> time == 0).hasSize(30);
        assertThat(server.getMaxWindowWeight(ofSeconds(1))).isEqualTo(100);
        assertThat(server.clock.getNanos()).isLessThan(10_200 * MILLISECOND_NANOS);
    }

    @Test
    void idleTimeAccumulatesNoPermits() {
        SharedLimit api = server.createLimitBuilder().rate(10, ofSeconds(1)).build();
        server.awaitResult(Strategy.pool(api).forEach(createInputs(5), server));
        server.runUntil(60 * SECOND_NANOS);
        server.awaitResult(Strategy.pool(api).forEach(createInputs(30), server));

        assertThat(server.getArrivalIntervals()).allMatch(interval -> interval >= 100 * MILLISECOND_NANOS);
    }

    @Test
    void slotsReleasedTogetherStartNoBurst() {
        server.setScript(request -> successAfter(5000 - request.arrivalNanos() / MILLISECOND_NANOS % 5000));
        SharedLimit api =
                server.createLimitBuilder().inFlight(8).rate(10, ofSeconds(1)).build();

        server.awaitResult(Strategy.pool(api).forEach(createInputs(80), server));

        assertThat(server.getPeak()).isEqualTo(8);
        assertThat(server.getArrivalIntervals()).allMatch(interval -> interval >= 100 * MILLISECOND_NANOS);
    }

    @Test
    void aShortPeriodRateHoldsWhileWaitingForALongPeriodRate() {
        SharedLimit api = server.createLimitBuilder()
                .rate(10, ofSeconds(1))
                .rate(100, ofMinutes(1), 100)
                .build();

        server.awaitResult(Strategy.pool(api).forEach(createInputs(350), server));

        assertThat(server.getMaxWindowWeight(ofSeconds(1))).isEqualTo(10);
        assertThat(server.getMaxWindowWeight(ofMinutes(1))).isEqualTo(100);
        assertThat(server.getArrivalIntervals()).allMatch(interval -> interval >= 100 * MILLISECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void everyAttemptOfEveryCallerCounts(int seed) {
        Random random = new Random(seed);
        server.setScript(request -> request.attempt() > 2
                ? successAfter(10)
                : switch (random.nextInt(20)) {
                    case 0, 1 -> serverError();
                    case 2 -> successAfter(900);
                    case 3 -> request.input() % 5 == 0 ? throttled() : successAfter(1);
                    default -> successAfter(random.nextInt(200));
                });
        ToLongFunction<Integer> weight = input -> 1 + input * 31 % 40;
        SharedLimit api = server.createLimitBuilder()
                .inFlight(6)
                .rate(50, ofSeconds(1), 1 + seed % 2 * 9)
                .budget(900, ofSeconds(1))
                .build();
        List<Integer> all = createInputs(700);

        var retried = Strategy.pool(api).retrying(3).weighing(weight).map(all.subList(0, 300), server);
        var hedged = Strategy.poolHedged(4, ofMillis(250))
                .limitedBy(api)
                .retrying(3)
                .weighing(weight)
                .map(all.subList(300, 600), server);
        var calls = all.subList(600, 700).stream()
                .map(input -> api.call(weight.applyAsLong(input), () -> server.apply(input))
                        .exceptionally(error -> input))
                .toList();

        assertThat(server.awaitResult(retried)).isEqualTo(all.subList(0, 300));
        assertThat(server.awaitResult(hedged)).isEqualTo(all.subList(300, 600));
        assertThat(calls.stream().map(server::awaitResult)).isEqualTo(all.subList(600, 700));
        assertThat(server.requests).hasSizeGreaterThan(750);
        assertThat(server.getPeak()).isEqualTo(6);
        assertThat(server.getMaxWindowWeight(ofSeconds(1))).isLessThanOrEqualTo(50);
        assertThat(server.getMaxWindowWeight(ofSeconds(1), weight)).isBetween(700L, 900L);
        server.runUntil(server.clock.getNanos() + SECOND_NANOS);
        assertThat(api.inFlight()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 1000, 4000})
    void aBudgetIsExhaustedAndNeverExceeded(int maxWeight) {
        int[] weights = new Random(1).ints(5000, 1, maxWeight).toArray();
        ToLongFunction<Integer> weight = input -> weights[input];
        SharedLimit api =
                server.createLimitBuilder().budget(90_000, ofMinutes(1)).build();

        server.awaitResult(Strategy.pool(api).weighing(weight).forEach(createInputs(5000), server));

        // In input order, a window ends with the last call that fits it.
        int fullWindowCount = 0;
        long windowWeight = 0;
        for (int callWeight : weights) {
            if (windowWeight + callWeight > 90_000) {
                fullWindowCount++;
                windowWeight = 0;
            }
            windowWeight += callWeight;
        }
        double optimalNanos = (fullWindowCount + windowWeight / 90_000.0) * 60 * SECOND_NANOS;
        assertThat(server.getMaxWindowWeight(ofMinutes(1), weight)).isLessThanOrEqualTo(90_000);
        assertThat(server.clock.getNanos() / optimalNanos).isLessThan(1.01);
    }

    @Test
    void aHeavyCallIsNotStarvedByLightOnes() {
        SharedLimit api = server.createLimitBuilder().budget(100, ofSeconds(1)).build();
        var light = Strategy.pool(api).forEach(createInputs(1000), server);
        server.runUntil(2 * SECOND_NANOS);

        server.awaitResult(api.call(100, () -> server.apply(-1)));

        assertThat(server.clock.getNanos()).isLessThan(3100 * MILLISECOND_NANOS);
        server.awaitResult(light);
        assertThat(server.getMaxWindowWeight(ofSeconds(1), input -> input < 0 ? 100 : 1))
                .isEqualTo(100);
    }

    @Test
    void anInputHeavierThanTheBudgetFailsImmediatelyWithoutAffectingOthers() {
        SharedLimit api = server.createLimitBuilder().budget(100, ofDays(1)).build();

        var job = Strategy.pool(api)
                .retrying(3)
                .weighing((Integer input) -> input)
                .mapOutcomes(List.of(101, -1, 100), server);

        assertThat(job.progress().failed()).isEqualTo(2);
        assertThat(server.awaitResult(job).failures().getFirst().error().orElseThrow())
                .hasMessageContainingAll("101", "100");
        assertThat(server.getInputs()).containsExactly(100);
        assertThat(api.call(101, () -> server.apply(0))).isCompletedExceptionally();
    }

    @Test
    void waitingForAQuotaDoesNotCountTowardsTheTimeout() {
        SharedLimit api = server.createLimitBuilder().rate(1, ofHours(1)).build();

        assertThat(server.awaitResult(Strategy.pool(api).timeout(ofSeconds(1)).map(createInputs(3), server)))
                .isEqualTo(createInputs(3));
    }

    @Test
    void jobsShareARateRoundRobin() {
        SharedLimit api = server.createLimitBuilder().rate(10, ofSeconds(1)).build();
        Strategy.pool(api).forEach(createInputs(1000), server);

        server.awaitResult(Strategy.pool(api).forEach(List.of(-1, -2, -3, -4, -5), server));

        assertThat(server.requests).hasSizeLessThanOrEqualTo(11);
    }

    @Test
    void aCancelledWaiterConsumesNoQuota() {
        SharedLimit api = server.createLimitBuilder().rate(1, ofDays(1)).build();
        var stopped = Strategy.pool(api).forEach(createInputs(5), server);
        var cancelled = Strategy.pool(api).forEach(List.of(10), server);
        var cancelledCall = api.call(() -> server.apply(20));
        var waitingCall = api.call(() -> server.apply(30));
        server.runUntil(SECOND_NANOS);

        stopped.stop();
        cancelled.cancel(true);
        cancelledCall.cancel(true);

        assertThat(stopped.ledger().getNow(null).remaining()).containsExactly(1, 2, 3, 4);
        assertThat(cancelled.ledger().getNow(null).notStarted()).containsExactly(10);
        server.awaitResult(waitingCall);
        assertThat(server.getInputs()).containsExactly(0, 30);
        assertThat(server.clock.getNanos()).isLessThan(ofHours(25).toNanos());
    }

    @Test
    void rejectsInvalidLimitsByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.createLimitBuilder().rate(0, ofSeconds(1)))
                .withMessageContaining("rate");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.createLimitBuilder().budget(1, Duration.ZERO))
                .withMessageContaining("period");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.createLimitBuilder().rate(5, ofSeconds(1), 6))
                .withMessageContaining("burst");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.createLimitBuilder().build());
    }

    private ScheduledExecutorService createLateTimer(long nanos) {
        return new ScheduledThreadPoolExecutor(0) {
            @Override
            public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
                // The library derives the current time from a task with a delay of one second, so that task must be on
                // time.
                long delayNanos = unit.toNanos(delay);
                return server.clock.schedule(
                        task,
                        delayNanos == 0 || delayNanos == SECOND_NANOS ? delayNanos : delayNanos + nanos,
                        TimeUnit.NANOSECONDS);
            }
        };
    }
}
