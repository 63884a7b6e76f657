package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.SimulatedHttpClient.createGetOperation;
import static dev.inflight.testing.ManualOperation.createInputs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.util.Collections;
import java.util.PriorityQueue;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What inputs that always fail cost the others: 5,000 inputs of 100 ms on a server with 20 workers. */
class FailingInputsTest {
    private static final int INPUT_COUNT = 5000;
    private static final int WORKER_COUNT = 20;
    private static final int LATENCY_MILLIS = 100;

    @ParameterizedTest
    @CsvSource({"PLAIN,3,100", "SHARED,3,100", "SHARED,3,2", "ADAPTIVE,1,100", "ADAPTIVE,3,100", "ADAPTIVE,3,2"})
    void consecutive404sCostWhat200sCost(LimitKind kind, int attempts, int errorMillis) {
        long healthyNanos = runOnQueueingServer(kind, attempts, INPUT_COUNT, _ -> false, 404, errorMillis)
                .clock
                .getNanos();

        ScriptedServer server =
                runOnQueueingServer(kind, attempts, INPUT_COUNT, FailingInputsTest::isInRun, 404, errorMillis);

        assertThat(server.requests.size()).isEqualTo(INPUT_COUNT);
        assertThat(server.clock.getNanos()).isLessThanOrEqualTo(healthyNanos * 102 / 100);
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN,3,true",
        "SHARED,1,true",
        "SHARED,3,true",
        "ADAPTIVE,1,true",
        "ADAPTIVE,3,true",
        "SHARED,3,false",
        "ADAPTIVE,1,false",
        "ADAPTIVE,3,false"
    })
    void inputsThatAlwaysGive500CostAtMostTwiceTheirAttempts(LimitKind kind, int attempts, boolean consecutive) {
        int deadCount = 500;
        long othersNanos = runOnQueueingServer(kind, attempts, INPUT_COUNT - deadCount, _ -> false, 500, LATENCY_MILLIS)
                .clock
                .getNanos();
        long attemptsNanos = MILLISECOND_NANOS * deadCount * attempts * LATENCY_MILLIS / WORKER_COUNT;

        ScriptedServer server = runOnQueueingServer(
                kind,
                attempts,
                INPUT_COUNT,
                consecutive ? FailingInputsTest::isInRun : input -> input % 10 == 7,
                500,
                LATENCY_MILLIS);

        assertThat(server.requests.size()).isEqualTo(INPUT_COUNT + deadCount * (attempts - 1));
        assertThat(server.clock.getNanos()).isLessThanOrEqualTo(othersNanos + 2 * attemptsNanos);
    }

    @Test
    void scattered404sDoNotRaiseThrottling() {
        assertThat(countThrottledCalls(input -> input % 50 == 7))
                .isLessThanOrEqualTo(countThrottledCalls(_ -> false) * 11 / 10);
    }

    private static boolean isInRun(int input) {
        return input >= 2000 && input < 2500;
    }

    private static long countThrottledCalls(IntPredicate isMissing) {
        ScriptedServer server = new ScriptedServer();
        server.setScript(request -> {
            if (request.inFlight() > WORKER_COUNT) {
                return httpError(429, 0);
            }
            return isMissing.test(request.input()) ? httpError(404, LATENCY_MILLIS) : successAfter(LATENCY_MILLIS);
        });
        SharedLimit api = server.createLimitBuilder().adaptive().build();
        server.awaitResult(
                Strategy.pool(api).retrying(3).mapOutcomes(createInputs(INPUT_COUNT), createGetOperation(server)));
        return api.getStats().throttled();
    }

    private static ScriptedServer runOnQueueingServer(
            LimitKind kind, int attempts, int inputCount, IntPredicate isFailing, int status, int errorMillis) {
        ScriptedServer server = new ScriptedServer();
        PriorityQueue<Long> workerFreeNanos = new PriorityQueue<>(Collections.nCopies(WORKER_COUNT, 0L));
        server.setScript(request -> {
            var response =
                    isFailing.test(request.input()) ? httpError(status, errorMillis) : successAfter(LATENCY_MILLIS);
            long endNanos = Math.max(workerFreeNanos.remove(), request.arrivalNanos()) + response.nanos();
            workerFreeNanos.add(endNanos);
            return new ScriptedServer.Response(endNanos - request.arrivalNanos(), response.error());
        });
        Strategy pool = kind.createPool(server, kind == LimitKind.ADAPTIVE ? INPUT_COUNT : WORKER_COUNT);

        var outcomes = server.awaitResult(
                pool.retrying(attempts).mapOutcomes(createInputs(inputCount), createGetOperation(server)));

        assertThat(outcomes.failures())
                .map(Outcome::input)
                .isEqualTo(createInputs(inputCount).stream()
                        .filter(isFailing::test)
                        .toList());
        return server;
    }
}
