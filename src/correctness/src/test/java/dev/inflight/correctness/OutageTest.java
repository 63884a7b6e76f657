package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that retries, on a server that fails for a while. Healthy, it serves 400 calls a second at limit 20. */
class OutageTest {
    private static final int LIMIT = 20;
    private static final int INPUT_COUNT = 30_000;
    private static final long HEALTHY_NANOS = INPUT_COUNT / 400 * SECOND_NANOS;
    private static final long OUTAGE_START_NANOS = 10 * SECOND_NANOS;
    private static final ScriptedServer.Response QUICK_ERROR =
            new ScriptedServer.Response(2 * MILLISECOND_NANOS, new IllegalStateException("HTTP 500"));

    private final ScriptedServer server = new ScriptedServer();
    private final Strategy pool = Strategy.pool(LIMIT).timedBy(server.clock).retrying(3);

    @ParameterizedTest
    @CsvSource({"500,false", "2000,false", "2000,true", "13000,true", "60000,false"})
    void anOutageLosesNoInputAndAddsNoLoad(long outageMillis, boolean shared) {
        long outageNanos = outageMillis * MILLISECOND_NANOS;
        Random random = new Random(outageMillis);
        server.setScript(
                request -> isInOutage(request, outageNanos) ? QUICK_ERROR : successAfter(45 + random.nextInt(11)));
        Strategy strategy = shared
                ? Strategy.pool(server.createLimitBuilder().inFlight(LIMIT).build())
                        .retrying(3)
                : pool;

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(strategy.mapOutcomes(createInputs(INPUT_COUNT), server));

        assertThat(outcomes.failures().size()).isZero();
        assertThat(server.requests.stream()
                        .filter(request -> isInOutage(request, outageNanos))
                        .count())
                .isLessThanOrEqualTo(400 * outageMillis / 1000);
        assertThat(server.clock.getNanos()).isLessThan(HEALTHY_NANOS + outageNanos * 3 / 2 + 2 * SECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void generatedOutagesFailAtMostTheLimit(int seed) {
        Random random = new Random(seed);
        int limit = 8 + random.nextInt(40);
        int latencyMillis = 20 + random.nextInt(500);
        long outageNanos = (500 + random.nextInt(59_500)) * MILLISECOND_NANOS;
        var error =
                new ScriptedServer.Response(random.nextLong(1, latencyMillis * MILLISECOND_NANOS), QUICK_ERROR.error());
        server.setScript(request -> isInOutage(request, outageNanos) ? error : successAfter(latencyMillis));
        // 15 s of work, so that a long outage outlasts the fresh inputs.
        List<Integer> inputs = createInputs(15_000 * limit / latencyMillis);
        Strategy base = (seed % 3 == 0 ? Strategy.window(limit) : Strategy.pool(limit))
                .timedBy(server.clock)
                .retrying(3);
        StrategyFor<? super Integer> strategy = seed % 3 == 1 ? base.perKey((Integer input) -> input % 50, 2) : base;

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(strategy.<Integer, Integer>mapOutcomes(inputs, server));

        assertThat(outcomes.failures().size()).isLessThanOrEqualTo(limit);
        assertThat(server.clock.getNanos()).isLessThan(15 * SECOND_NANOS + outageNanos * 3 / 2 + 3 * SECOND_NANOS);
    }

    @Test
    void retriesAreNotUsedUpBeforeAnOutageIsDetectedAtALowRate() {
        server.setScript(request -> isInOutage(request, 5 * SECOND_NANOS) ? QUICK_ERROR : successAfter(240));
        SharedLimit api = server.createLimitBuilder()
                .inFlight(8)
                .rate(23, Duration.ofSeconds(1))
                .build();

        assertThat(server.awaitResult(Strategy.pool(api).retrying(3).mapOutcomes(createInputs(500), server))
                        .failures())
                .isEmpty();
    }

    @Test
    void freshInputsProbeAnOutageWhenRetriesFillEveryKey() {
        server.setScript(request -> isInOutage(request, 40 * SECOND_NANOS) ? QUICK_ERROR : successAfter(250));
        var strategy = Strategy.pool(6).timedBy(server.clock).retrying(3).perKey((Integer input) -> input % 5, 2);

        assertThat(server.awaitResult(strategy.mapOutcomes(createInputs(1000), server))
                        .failures())
                .isEmpty();
    }

    @Test
    void aSecondOutageDoesNotUseUpTheRetriesOfTheFirst() {
        server.setScript(request ->
                isInOutage(request, 20 * SECOND_NANOS) && request.arrivalNanos() / (100 * MILLISECOND_NANOS) != 200
                        ? QUICK_ERROR
                        : successAfter(50));

        assertThat(server.awaitResult(pool.mapOutcomes(createInputs(INPUT_COUNT), server))
                        .failures()
                        .size())
                .isLessThanOrEqualTo(LIMIT);
    }

    @Test
    void deadInputsTakeNoAttemptFromOthers() {
        Random random = new Random(1);
        int[] kinds = random.ints(10_000, 0, 100).toArray();
        server.setScript(
                request -> kinds[request.input()] < 30 || (kinds[request.input()] < 33 && request.attempt() == 1)
                        ? QUICK_ERROR
                        : successAfter(50));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(pool.mapOutcomes(createInputs(kinds.length), server));

        long deadCount = Arrays.stream(kinds).filter(kind -> kind < 30).count();
        assertThat(outcomes.failures().size()).isEqualTo(deadCount);
        assertThat(server.requests.stream()
                        .filter(request -> request.attempt() == 3)
                        .count())
                .isEqualTo(deadCount);
        assertThat(server.clock.getNanos()).isLessThan(20 * SECOND_NANOS);
    }

    @ParameterizedTest
    @CsvSource({"0,2", "5000,2", "5000,50"})
    void aThousandConsecutiveDeadInputsDelayTheJobLittle(int firstDeadInput, int errorMillis) {
        var error = new ScriptedServer.Response(errorMillis * MILLISECOND_NANOS, QUICK_ERROR.error());
        server.setScript(request -> request.input() >= firstDeadInput && request.input() < firstDeadInput + 1000
                ? error
                : successAfter(50));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(pool.mapOutcomes(createInputs(INPUT_COUNT), server));

        assertThat(outcomes.failures().size()).isEqualTo(1000);
        assertThat(server.requests.size()).isEqualTo(INPUT_COUNT + 2000);
        assertThat(server.clock.getNanos()).isLessThan(HEALTHY_NANOS + 15 * SECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 30, 50_000})
    void aMapInWhichNothingSucceedsFailsWithinASecond(int inputCount) {
        server.setScript(_ -> QUICK_ERROR);

        var job = pool.map(createInputs(inputCount), server);
        server.clock.runUntilDone(job);

        assertThat(getError(job)).isSameAs(QUICK_ERROR.error());
        assertThat(server.clock.getNanos()).isLessThan(SECOND_NANOS);
    }

    private static boolean isInOutage(ScriptedServer.Request request, long outageNanos) {
        return request.arrivalNanos() >= OUTAGE_START_NANOS
                && request.arrivalNanos() < OUTAGE_START_NANOS + outageNanos;
    }
}
