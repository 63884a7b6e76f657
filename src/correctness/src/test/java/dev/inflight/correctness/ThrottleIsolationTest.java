package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One throttled call, input or key delays as little else as it can. */
@SuppressWarnings("FutureReturnValueIgnored") // The server's log shows what a job did.
class ThrottleIsolationTest {
    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @CsvSource({"20,2,true", "20,10,true", "20,10,false", "4,10,true", "200,10,true", "1,5,true"})
    void randomThrottlingKeepsTheRate(int limit, int percent, boolean shared) {
        Random random = new Random(percent);
        server.setScript(_ -> random.nextInt(100) < percent ? throttled() : successAfter(200));

        server.awaitResult(createPool(shared, limit).forEach(createInputs(100 * limit), server));

        assertThat(20.0 * SECOND_NANOS / server.clock.getNanos()).isGreaterThan(0.85);
    }

    @ParameterizedTest
    @CsvSource({"60,true", "60,false", "86400,true"})
    void anInputThatIsAlwaysThrottledCostsTheOthersTwoPeriods(long retryAfterSeconds, boolean shared) {
        server.setScript(
                request -> request.input() == 100 ? throttledFor(ofSeconds(retryAfterSeconds)) : successAfter(200));

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(createPool(shared, 20).mapOutcomes(createInputs(5000), server));

        assertThat(outcomes.failures()).map(Outcome::input).containsExactly(100);
        assertThat(server.getArrivalTimesOf(4999).getLast()).isLessThan((2 * retryAfterSeconds + 54) * SECOND_NANOS);
        assertThat(ScriptedServer.getArrivalIntervals(server.getArrivalTimesOf(100)))
                .allMatch(interval -> interval >= retryAfterSeconds * SECOND_NANOS);
    }

    @ParameterizedTest
    @CsvSource({"0,true,20", "1,true,20", "2,true,20", "0,false,20", "1,false,1", "2,false,3"})
    void aRetryAfterThatIsAlwaysTooShortLosesNoInput(int retryAfterSeconds, boolean shared, int limit) {
        int[] usedByMinute = new int[100];
        server.setScript(request -> usedByMinute[(int) (request.arrivalNanos() / SECOND_NANOS / 60)]++ < 600
                ? successAfter(20)
                : throttledFor(ofSeconds(retryAfterSeconds)));

        assertThat(server.awaitResult(createPool(shared, limit).map(createInputs(1500), server)))
                .hasSize(1500);
        assertThat(server.clock.getNanos()).isLessThan(140 * SECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                29, 30
            })
    void noGeneratedQuotaLosesAnInput(int seed) {
        Random random = new Random(seed);
        int callsPerWindow = (int) Math.pow(50, random.nextDouble());
        long windowNanos = Math.round(100 * Math.pow(600, random.nextDouble())) * MILLISECOND_NANOS;
        int retryAfterSeconds = random.nextInt(-2, 3);
        int latencyMillis = 5 + random.nextInt(500);
        Map<Long, Integer> used = new HashMap<>();
        server.setScript(request -> used.merge(request.arrivalNanos() / windowNanos, 1, Integer::sum) <= callsPerWindow
                ? successAfter(latencyMillis)
                : retryAfterSeconds < 0 ? throttled() : throttledFor(ofSeconds(retryAfterSeconds)));
        Strategy pool = createPool(random.nextBoolean(), (int) Math.pow(50, random.nextDouble()));
        int keyCount = 1 + random.nextInt(4);
        StrategyFor<? super Integer> strategy =
                seed % 2 == 0 ? pool.perKey((Integer input) -> input % keyCount, 1 + random.nextInt(4)) : pool;

        assertThat(server.awaitResult(strategy.<Integer, Integer>mapOutcomes(createInputs(300), server))
                        .failures())
                .isEmpty();
    }

    @Test
    void aJobWhoseInputsAreAllThrottledDoesNotFailAnotherOnItsLimit() {
        server.setScript(request -> request.input() >= 100 ? throttled() : successAfter(10));
        SharedLimit limit = server.createLimitBuilder().inFlight(40).build();
        Strategy.pool(limit).mapOutcomes(createInputs(140).subList(100, 140), server);

        assertThat(server.awaitResult(Strategy.pool(1).limitedBy(limit).map(createInputs(10), server)))
                .hasSize(10);
    }

    @Test
    void oneHostsLongRetryAfterNeverIdlesTheOthers() {
        server.setScript(request -> {
            int host = request.input() % 48;
            long seconds = request.arrivalNanos() / SECOND_NANOS;
            if ((host == 0 && seconds < 10) || (request.input() == 481 && request.attempt() == 1)) {
                return throttled();
            }
            return host == 2 && seconds == 30 ? throttledFor(ofMinutes(10)) : successAfter(200);
        });

        server.awaitResult(
                createPool(false, 50).perKey((Integer input) -> input % 48, 1).forEach(createInputs(9600), server));

        assertThat(server.getArrivalTimesOf(9599).getLast()).isLessThan(45 * SECOND_NANOS);
    }

    @Test
    void aSlowHostAtTheFrontOfAListDelaysNoOther() {
        server.setScript(request -> successAfter(request.input() < 20_000 ? 1000 : 10));

        createPool(false, 50)
                .perKey((Integer input) -> Math.max(input, 19_999), 4)
                .forEach(createInputs(20_100), server);
        server.runUntil(SECOND_NANOS);

        assertThat(server.getArrivalTimesOf(20_099)).hasSize(1);
    }

    @Test
    void inputsOfPausedKeysCountTowardTheReadAhead() {
        server.setScript(request -> request.input() % 2 == 0 ? throttledFor(ofMinutes(10)) : successAfter(10));
        int[] readCount = {0};
        Iterable<Integer> source =
                () -> IntStream.range(0, 40_000).peek(_ -> readCount[0]++).iterator();

        var job = createPool(false, 20).perKey((Integer input) -> input, 1, 100).forEach(source, server);
        server.runUntil(60 * SECOND_NANOS);

        assertThat(readCount[0] - job.progress().succeeded()).isBetween(100L, 120L);
    }

    @Test
    void aDailyQuotaIsAvailableAtOnceAndNeverExceeded() {
        SharedLimit limit = server.createLimitBuilder()
                .rate(10, ofSeconds(1))
                .rate(1000, ofDays(1))
                .build();

        server.awaitResult(Strategy.pool(limit).forEach(createInputs(2500), server));

        assertThat(server.getArrivalTimes().get(49)).isLessThan(5 * SECOND_NANOS);
        assertThat(server.getMaxWindowWeight(ofDays(1))).isEqualTo(1000);
    }

    private Strategy createPool(boolean shared, int limit) {
        return shared
                ? Strategy.pool(server.createLimitBuilder().inFlight(limit).build())
                : Strategy.pool(limit).timedBy(server.clock);
    }
}
