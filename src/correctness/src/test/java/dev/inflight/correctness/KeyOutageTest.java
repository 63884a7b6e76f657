package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcomes;
import dev.inflight.Strategy;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A job that retries, on several servers of which that of key 0 fails. */
class KeyOutageTest {
    private static final int LIMIT = 20;
    private static final long OUTAGE_START_NANOS = 5 * SECOND_NANOS;

    private final ScriptedServer server = new ScriptedServer();
    private final Strategy pool = Strategy.pool(LIMIT).timedBy(server.clock).retrying(3);

    static IntStream listSeeds() {
        return IntStream.range(60, 92);
    }

    @ParameterizedTest
    @MethodSource("listSeeds")
    void anOutageOfOneKeyOrOfAllFailsAtMostTheLimit(int seed) {
        Random random = new Random(seed);
        int keyCount = 2 + random.nextInt(20);
        int keyLimit = 1 + random.nextInt(10);
        int latencyMillis = 20 + random.nextInt(200);
        long outageNanos = random.nextLong(500, 60_000) * MILLISECOND_NANOS;
        int downKeyCount = seed % 3 == 0 ? keyCount : 1;
        Function<Integer, Integer> getKey = input -> input % keyCount;
        server.setScript(request -> getKey.apply(request.input()) < downKeyCount
                        && request.arrivalNanos() >= OUTAGE_START_NANOS
                        && request.arrivalNanos() < OUTAGE_START_NANOS + outageNanos
                ? serverError()
                : successAfter(latencyMillis));
        // 20 s of work, so that a long outage outlasts the other keys.
        List<Integer> inputs = createInputs(20_000 * Math.min(LIMIT, keyCount * keyLimit) / latencyMillis);
        var strategy = seed % 2 == 0
                ? pool.perKey(getKey, keyLimit)
                : pool.perKey(
                        getKey, server.createLimitBuilder().inFlight(keyLimit).buildPerKey());

        Outcomes<Integer, Integer> outcomes = server.awaitResult(strategy.mapOutcomes(inputs, server));

        assertThat(outcomes.failures().size()).isLessThanOrEqualTo(LIMIT);
        assertThat(server.getPeakPerKey(getKey)).isLessThanOrEqualTo(keyLimit);
        assertThat(server.clock.getNanos()).isLessThan(20 * SECOND_NANOS + outageNanos * 3 / 2 + 3 * SECOND_NANOS);
    }

    @Test
    void theOtherKeysLoseNoTimeAndTheFailingOneGetsNoMoreCalls() {
        server.setScript(request -> request.input() % 4 == 0 && request.arrivalNanos() >= OUTAGE_START_NANOS
                ? serverError()
                : successAfter(50));
        var hosts = server.createLimitBuilder().inFlight(5).buildPerKey();

        var job = pool.perKey((Integer input) -> input % 4, hosts).mapOutcomes(createInputs(8000), server);
        server.runUntil(20_100 * MILLISECOND_NANOS);

        // Healthy, each key serves 100 calls a second.
        assertThat(job.progress().succeeded()).isEqualTo(6500);
        assertThat(server.getInputs().stream().filter(input -> input % 4 == 0).count())
                .isLessThan(2000);
        assertThat(server.awaitResult(job).failures().size()).isEqualTo(1500);
    }

    @Test
    void aKeyThatHasNeverSucceededIsNotWaitedFor() {
        server.setScript(request -> request.input() % 100 == 0 ? serverError() : successAfter(50));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(
                pool.perKey((Integer input) -> input % 100, 4).mapOutcomes(createInputs(4000), server));

        assertThat(outcomes.failures().size()).isEqualTo(40);
        assertThat(server.clock.getNanos()).isLessThan(11 * SECOND_NANOS);
    }
}
