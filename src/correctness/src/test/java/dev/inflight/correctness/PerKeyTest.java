package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A limit for each key. */
@SuppressWarnings("FutureReturnValueIgnored") // The tests assert on the server's request log.
class PerKeyTest {
    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24})
    void bothLimitsAndTheOrderHoldWithEveryOtherOption(int seed) {
        Random random = new Random(seed);
        int[] keys = random.ints(400, 0, 30).map(key -> key * key / 60).toArray();
        Function<Integer, Integer> key = input -> keys[input];
        server.setScript(request -> request.attempt() > 2
                ? successAfter(5)
                : switch (random.nextInt(15)) {
                    case 0 -> serverError();
                    case 1 -> throttled();
                    case 2 -> successAfter(300);
                    default -> successAfter(1 + random.nextInt(30));
                });
        int perKey = 1 + seed % 3;
        Strategy base = switch (seed % 4) {
            case 0 -> Strategy.pool(8);
            case 1 -> Strategy.poolHedged(8, ofMillis(50));
            case 2 -> Strategy.window(8);
            default ->
                Strategy.pool(server.createLimitBuilder()
                        .inFlight(8)
                        .rate(300, ofSeconds(1))
                        .build());
        };
        StrategyFor<Integer> strategy = base.timedBy(server.clock).retrying(3).perKey(key, perKey, seed * 3);
        List<Integer> results = new ArrayList<>();

        if (seed > 12) {
            server.awaitResult(strategy.forEachInOrder(createInputs(400), server, seed, results::add));
        } else {
            results.addAll(server.awaitResult(strategy.map(createInputs(400), server)));
        }

        assertThat(results).isEqualTo(createInputs(400));
        assertThat(server.getPeak()).isLessThanOrEqualTo(8);
        assertThat(server.getPeakPerKey(key)).isEqualTo(perKey);
        assertThat(server.getInputs().stream()
                        .distinct()
                        .collect(Collectors.groupingBy(key))
                        .values())
                .allSatisfy(started -> assertThat(started).isSorted());
    }

    @Test
    void aRetryPrecedesLaterInputsOfItsKey() {
        server.setScript(request -> request.input() > 0 || request.attempt() > 6
                ? successAfter(10)
                : request.attempt() == 1 ? serverError() : throttled());

        server.awaitResult(createPool(10).retrying(2).perKey(input -> "one", 1).forEach(createInputs(3), server));

        assertThat(server.getInputs()).containsExactly(0, 0, 0, 0, 0, 0, 0, 1, 2);
    }

    @Test
    void aSlowKeyDelaysNoOtherKey() {
        server.setScript(request -> successAfter(request.input() % 10 == 0 ? 10_000 : 10));

        server.awaitResult(
                createPool(50).perKey((Integer input) -> input % 10, 4).forEach(createInputs(4000), server));

        assertThat(server.requests)
                .filteredOn(request -> request.input() % 10 != 0)
                .allMatch(request -> request.arrivalNanos() < SECOND_NANOS);
    }

    @Test
    void schedulesKeysRoundRobinOnInputSortedByKey() {
        server.awaitResult(
                createPool(2).perKey((Integer input) -> input / 100, 2).forEach(createInputs(500), server));

        assertThat(server.getInputs().subList(20, 70).stream()
                        .collect(Collectors.groupingBy(input -> input / 100, Collectors.counting())))
                .hasSize(5)
                .allSatisfy((key, starts) -> assertThat(starts).isBetween(9L, 11L));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 50, 10_000})
    void readsExactlyReadAheadInputsPastASaturatedKey(int readAhead) {
        int[] readCount = {0};
        Iterable<Integer> infiniteInputs =
                () -> IntStream.generate(() -> readCount[0]++).iterator();
        StrategyFor<Object> strategy = readAhead == 10_000
                ? createPool(10).perKey(input -> "one", 2)
                : createPool(10).perKey(input -> "one", 2, readAhead);

        strategy.forEach(infiniteInputs, server);
        server.runUntil(25 * MILLISECOND_NANOS);

        assertThat(server.requests).hasSize(6);
        assertThat(readCount[0]).isEqualTo(6 + readAhead);
    }

    @Test
    void aThrottledResponseBacksOffOnlyItsKey() {
        server.setScript(request -> request.input() % 5 == 0 && request.arrivalNanos() == 0
                ? throttledFor(ofMinutes(1))
                : successAfter(10));

        assertThat(server.awaitResult(
                        createPool(20).perKey((Integer input) -> input % 5, 4).map(createInputs(500), server)))
                .isEqualTo(createInputs(500));

        assertThat(server.requests)
                .filteredOn(request -> request.arrivalNanos() > 0)
                .allMatch(request -> request.input() % 5 == 0
                        ? request.arrivalNanos() > 60 * SECOND_NANOS
                        : request.arrivalNanos() < SECOND_NANOS);
    }

    @Test
    void keysThrottledSimultaneouslyDelayNoOtherKey() {
        server.setScript(request -> request.input() % 4 == 0 && request.arrivalNanos() < SECOND_NANOS
                ? throttledFor(ofHours(1))
                : successAfter(10));

        server.awaitResult(
                createPool(50).perKey((Integer input) -> input % 48, 1).forEach(createInputs(480), server));

        assertThat(server.requests)
                .filteredOn(request -> request.input() % 4 != 0)
                .allMatch(request -> request.arrivalNanos() < SECOND_NANOS);
    }

    @Test
    void aServerThatThrottlesEveryKeyIsNotProbedOncePerKey() {
        server.setScript(
                request -> request.arrivalNanos() < 60 * SECOND_NANOS ? throttledFor(ofMinutes(1)) : successAfter(10));

        server.awaitResult(createPool(20).perKey(input -> input, 1).forEach(createInputs(5000), server));

        assertThat(server.requests).hasSizeLessThan(5100);
    }

    @ParameterizedTest
    @CsvSource({"5,true", "5,false", "30,true", "30,false", "1000,true", "1000,false"})
    void aQuotaAcrossKeysLosesNoInputOnASharedLimit(int keys, boolean hasRetryAfter) {
        server.serveOneRequestEvery(500, hasRetryAfter ? throttledFor(ofSeconds(1)) : throttled());

        Outcomes<Integer, Integer> outcomes = server.awaitResult(
                Strategy.pool(server.createLimitBuilder().inFlight(20).build())
                        .perKey((Integer input) -> input % keys, 1)
                        .mapOutcomes(createInputs(1000), server));

        assertThat(outcomes.all()).allMatch(Outcome::succeeded);
    }

    @ParameterizedTest
    @CsvSource({
        "5,true,500", "5,false,500", "30,true,500", "30,false,500", "1000,true,500", "1000,false,500",
        "3,true,20", "12,false,20", "200,true,20", "200,false,20", "12,true,3000", "60,false,3000"
    })
    void aQuotaAcrossKeysLosesNoInputWithoutASharedLimit(int keys, boolean hasRetryAfter, int intervalMillis) {
        server.serveOneRequestEvery(intervalMillis, hasRetryAfter ? throttledFor(ofSeconds(1)) : throttled());

        Outcomes<Integer, Integer> outcomes = server.awaitResult(
                createPool(20).perKey((Integer input) -> input % keys, 1).mapOutcomes(createInputs(1000), server));

        assertThat(outcomes.failures().size()).isZero();
        assertThat(outcomes.all()).hasSize(1000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keysWithSeparateQuotasRunConcurrently(boolean hasRetryAfter) {
        long[] nextAllowedNanos = new long[100];
        server.setScript(request -> {
            if (request.arrivalNanos() < nextAllowedNanos[request.input() % 100]) {
                return hasRetryAfter ? throttledFor(ofSeconds(1)) : throttled();
            }
            nextAllowedNanos[request.input() % 100] = request.arrivalNanos() + SECOND_NANOS;
            return successAfter(20 + request.input() % 7);
        });

        server.awaitResult(
                createPool(50).perKey((Integer input) -> input % 100, 4).forEach(createInputs(3000), server));

        assertThat(server.clock.getNanos()).isLessThan(2 * 30 * SECOND_NANOS);
    }

    @Test
    void aPermanentlyThrottledKeyFailsOnlyItsOwnInputs() {
        server.setScript(request -> request.input() % 5 == 0 ? throttled() : successAfter(10));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(
                createPool(20).perKey((Integer input) -> input % 5, 2).mapOutcomes(createInputs(500), server));

        assertThat(outcomes.all()).allMatch(outcome -> outcome.succeeded() == (outcome.index() % 5 != 0));
        assertThat(server.requests).hasSizeLessThan(450);
    }

    @Test
    void aKeyWithAConfirmedExcessiveRetryAfterGetsNoFurtherRequestsOnSparseInput() {
        server.setScript(request ->
                request.input() % 50 == 0 ? ScriptedServer.throttledFor(Duration.ofHours(26)) : successAfter(10));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(
                createPool(4).perKey((Integer input) -> input % 50, 1, 1).mapOutcomes(createInputs(500), server));

        assertThat(outcomes.all()).allMatch(outcome -> outcome.succeeded() == (outcome.index() % 50 != 0));
        assertThat(server.getInputs()).filteredOn(input -> input % 50 == 0).containsExactly(0, 50);
        assertThat(server.clock.getNanos()).isLessThan(10 * ScriptedServer.SECOND_NANOS);
    }

    @Test
    void aKeyFunctionThatThrowsFailsItsInputAndNullIsAKey() {
        Outcomes<Integer, Integer> outcomes = server.awaitResult(createPool(5)
                .perKey((Integer input) -> 6 / input > 0 ? null : "", 1)
                .mapOutcomes(createInputs(4), server));

        assertThat(outcomes.all()).map(Outcome::succeeded).containsExactly(false, true, true, true);
        assertThat(server.getPeak()).isOne();
    }

    @Test
    void stopAccountsForPrefetchedInputs() {
        var job = createPool(5).perKey((Integer input) -> input / 10, 1, 15).forEach(createInputs(40), server);

        job.stop();

        List<Integer> expectedNotStarted = new ArrayList<>(createInputs(40));
        expectedNotStarted.removeAll(List.of(0, 10));
        assertThat(server.awaitResult(job.ledger()).notStarted()).containsExactlyElementsOf(expectedNotStarted);
        assertThat(server.getInputs()).containsExactly(0, 10);
    }

    private Strategy createPool(int limit) {
        return Strategy.pool(limit).timedBy(server.clock);
    }
}
