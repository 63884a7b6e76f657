package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.KeyedLimit;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Limits per key that jobs share. */
@SuppressWarnings("FutureReturnValueIgnored") // The server's log shows what a job did.
class KeyedLimitTest {
    private final ScriptedServer server = new ScriptedServer();

    @Test
    void jobsAndCallsShareEachKeysRateAndAllKeysRunTogether() {
        KeyedLimit<Integer> hosts =
                server.createLimitBuilder().rate(10, ofSeconds(1)).buildPerKey();
        StrategyFor<Integer> strategy =
                Strategy.pool(3).timeout(ofMillis(50)).perKey((Integer input) -> input % 6, hosts);

        var first = strategy.map(createInputs(120), server);
        var second = strategy.map(createInputs(120), server);
        var call = hosts.call(0, () -> server.apply(0));

        assertThat(server.awaitResult(first)).isEqualTo(createInputs(120));
        assertThat(server.awaitResult(second)).isEqualTo(createInputs(120));
        assertThat(server.awaitResult(call)).isZero();
        assertThat(server.getMaxWindowWeight(ofSeconds(1), input -> input % 6 == 0 ? 1 : 0))
                .isEqualTo(10);
        assertThat(server.clock.getNanos()).isLessThan(4500 * MILLISECOND_NANOS);
    }

    @Test
    void throttlingPausesItsKeyAloneEvenOnASharedLimit() {
        server.setScript(request ->
                request.input() == 0 && request.attempt() == 1 ? throttledFor(ofMinutes(1)) : successAfter(10));
        KeyedLimit<Integer> hosts = server.createLimitBuilder().inFlight(1).buildPerKey();
        SharedLimit total = server.createLimitBuilder().inFlight(2).build();

        server.awaitResult(
                Strategy.pool(total).perKey((Integer input) -> input % 5, hosts).forEach(createInputs(200), server));

        assertThat(server.getPeak()).isEqualTo(2);
        assertThat(server.requests.subList(1, server.requests.size()))
                .allMatch(request -> request.input() % 5 == 0
                        ? request.arrivalNanos() > 60 * SECOND_NANOS
                        : request.arrivalNanos() < SECOND_NANOS);
    }

    @Test
    void eachKeyHasABudget() {
        KeyedLimit<Integer> tenants =
                server.createLimitBuilder().budget(100, ofSeconds(1)).buildPerKey();

        Outcomes<Integer, Integer> outcomes = server.awaitResult(Strategy.pool(20)
                .perKey((Integer input) -> input % 2, tenants)
                .weighing((Integer input) -> input == 7 ? 101 : 25)
                .mapOutcomes(createInputs(40), server));

        assertThat(outcomes.failures()).map(Outcome::input).containsExactly(7);
        assertThat(server.getMaxWindowWeight(ofSeconds(1), input -> input % 2 == 0 ? 25 : 0))
                .isEqualTo(100);
    }

    @Test
    void idleKeysAreEvictedWithoutResettingAQuotaOrAPause() {
        KeyedLimit<Integer> keys =
                server.createLimitBuilder().rate(1, ofSeconds(1)).buildPerKey();
        server.setScript(
                request -> request.input() < 0 && request.attempt() == 1 ? throttledFor(ofHours(1)) : successAfter(10));
        StrategyFor<Integer> strategy = Strategy.pool(20).perKey((Integer input) -> input, keys);
        var paused = keys.call(-1, () -> server.apply(-1));
        var confirming = keys.call(-1, () -> server.apply(-2));
        server.runUntil(2 * SECOND_NANOS);
        paused.cancel(true);
        confirming.cancel(true);

        // Each key comes again 0.5 s later, while others are evicted.
        Iterable<Integer> inputs = () -> IntStream.range(1000, 31_000)
                .flatMap(key -> IntStream.of(key, key - 500))
                .iterator();
        server.awaitResult(strategy.forEach(inputs, server));
        server.awaitResult(strategy.forEach(List.of(-1), server));

        assertThat(server.getMaxWindowWeight(ofSeconds(1), key -> key == 25_000 ? 1 : 0))
                .isOne();
        assertThat(server.getArrivalTimesOf(-1).getLast()).isGreaterThan(3600 * SECOND_NANOS);
        assertThat(keys).hasToString("KeyedLimit[keys=10000]");
    }

    @ParameterizedTest
    @CsvSource({"100,false", "60000,true"})
    void theReadAheadDecidesWhetherOtherKeysPassALongRunOfOneKey(int readAhead, boolean passes) {
        KeyedLimit<Boolean> hosts =
                server.createLimitBuilder().rate(1, Duration.ofSeconds(1)).buildPerKey();
        AtomicInteger readCount = new AtomicInteger();
        Iterable<Integer> source =
                () -> Stream.generate(readCount::getAndIncrement).limit(50_001).iterator();

        var job = Strategy.pool(50)
                .timedBy(server.clock)
                .perKey((Integer input) -> input < 50_000, hosts, readAhead)
                .forEach(source, server);
        server.runUntil(ScriptedServer.SECOND_NANOS);

        assertThat(job).isNotDone();
        assertThat(server.getInputs().contains(50_000)).isEqualTo(passes);
        assertThat(readCount.get()).isLessThanOrEqualTo(readAhead + server.requests.size() + 1);
    }
}
