package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.SimulatedHttpClient.createGetOperation;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.RetryPolicy;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Long delays and bans. A healthy call takes 100 ms. */
class LongDelayTest {
    private static final int LIMIT = 20;
    private static final int INPUT_COUNT = 1000;
    private static final int HOST_COUNT = 100;

    /** When the last input succeeded and the job ended, and which inputs failed. */
    private record Run(long lastSuccessNanos, long endNanos, List<Integer> failedInputs) {}

    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @CsvSource({
        "PLAIN,61,15",
        "PLAIN,3600,0",
        "PLAIN,3600,999",
        "PLAIN,86400,15",
        "PLAIN,93600,15",
        "SHARED,3600,15",
        "SHARED,86400,500",
        "SHARED,93600,15",
        "ADAPTIVE,3600,500",
        "ADAPTIVE,93600,15"
    })
    void oneInputsLongDelayHoldsNoOtherInput(LimitKind kind, long delaySeconds, int delayedInput) {
        ScriptedServer healthy = new ScriptedServer();
        healthy.setScript(_ -> successAfter(100));
        long usualNanos = runJob(healthy, kind.createPool(healthy, LIMIT)).endNanos();
        server.setScript(request ->
                request.input() == delayedInput ? httpError(429, ofSeconds(delaySeconds)) : successAfter(100));

        Run run = runJob(server, kind.createPool(server, LIMIT));

        assertThat(run.failedInputs()).containsExactly(delayedInput);
        assertThat(run.lastSuccessNanos()).isLessThanOrEqualTo(usualNanos * 11 / 10);
        assertThat(run.endNanos()).isLessThanOrEqualTo(usualNanos * 11 / 10 + 2 * delaySeconds * SECOND_NANOS);
        assertThat(ScriptedServer.getArrivalIntervals(server.getArrivalTimesOf(delayedInput)))
                .allMatch(nanos -> nanos >= delaySeconds * SECOND_NANOS);
    }

    @Test
    void anExcessiveDelayRejectsTheWaitersAlsoIfTheLastPermitIsUnused() {
        // Input 0 passes its permit to input 3 in the instant in which the next two confirm the delay.
        server.setScript(request -> request.input() == 1 || request.input() == 2
                ? ScriptedServer.throttledFor(ofHours(500))
                : successAfter(1));
        var limit = server.createLimitBuilder().inFlight(3).build();
        var calls = createInputs(6).stream()
                .map(input -> limit.call(() -> server.apply(input)))
                .toList();

        server.runUntil(SECOND_NANOS);

        assertThat(calls.subList(1, 6)).allMatch(call -> call.isCompletedExceptionally());
        assertThat(server.awaitResult(limit.call(() -> server.apply(9)))).isEqualTo(9);
    }

    @ParameterizedTest
    @CsvSource({"PLAIN,false", "SHARED,false", "SHARED,true"})
    void oneHostsLongDelayHoldsNoOtherHost(LimitKind kind, boolean hasKeyedLimit) {
        server.setScript(request -> getHost(request.input()) == 7 ? httpError(429, ofHours(1)) : successAfter(100));
        Strategy pool = kind.createPool(server, 50);

        Run run = runJob(
                server,
                hasKeyedLimit
                        ? pool.perKey(
                                LongDelayTest::getHost,
                                server.createLimitBuilder().inFlight(4).<Integer>buildPerKey())
                        : pool.perKey(LongDelayTest::getHost, 4));

        assertThat(run.failedInputs()).hasSize(INPUT_COUNT / HOST_COUNT).allMatch(input -> getHost(input) == 7);
        assertThat(run.lastSuccessNanos()).isLessThanOrEqualTo(2200 * MILLISECOND_NANOS);
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN,1,false",
        "PLAIN,20,false",
        "SHARED,1,false",
        "SHARED,20,false",
        "SHARED,20,true",
        "ADAPTIVE,20,false"
    })
    void aLongDelayThatAnotherInputConfirmsPausesTheLimit(LimitKind kind, int limit, boolean hasKeys) {
        long banEndNanos = 3601 * SECOND_NANOS;
        server.setScript(request -> request.arrivalNanos() >= SECOND_NANOS && request.arrivalNanos() < banEndNanos
                ? httpError(429, ofHours(1))
                : successAfter(100));
        Strategy pool = kind.createPool(server, limit);

        Run run = runJob(server, hasKeys ? pool.perKey(LongDelayTest::getHost, 4) : pool);

        assertThat(run.failedInputs()).isEmpty();
        assertThat(server.requests.size()).isLessThanOrEqualTo(INPUT_COUNT + limit + 1);
        assertThat(run.endNanos()).isLessThan(banEndNanos + (100 / limit + 10) * SECOND_NANOS);
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN,10",
        "PLAIN,30",
        "PLAIN,60",
        "SHARED,10",
        "SHARED,30",
        "SHARED,45",
        "SHARED,60",
        "ADAPTIVE,30",
        "ADAPTIVE,60"
    })
    void aBanThatEachCallRenewsLosesNoInput(LimitKind kind, int banSeconds) {
        long[] banEndNanos = {0};
        server.setScript(request -> {
            if (server.requests.size() == 100 || request.arrivalNanos() < banEndNanos[0]) {
                banEndNanos[0] = request.arrivalNanos() + banSeconds * SECOND_NANOS;
                return httpError(429, 1);
            }
            return successAfter(100);
        });

        Run run = runJob(server, kind.createPool(server, LIMIT));

        assertThat(run.failedInputs()).isEmpty();
        assertThat(run.endNanos()).isLessThan(150 * SECOND_NANOS);
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "SHARED"})
    void aDelayAboveTheMaxRetryAfterFailsItsInputAtOnceAndPausesNothing(LimitKind kind) {
        server.setScript(request -> request.input() == 15 ? httpError(429, ofSeconds(11)) : successAfter(100));

        Run run = runJob(
                server,
                kind.createPool(server, LIMIT)
                        .withRetryPolicy(RetryPolicy.ofAttempts(3).withMaxRetryAfter(ofSeconds(10))));

        assertThat(run.failedInputs()).containsExactly(15);
        assertThat(server.requests.size()).isEqualTo(INPUT_COUNT);
        assertThat(run.endNanos()).isLessThanOrEqualTo(5100 * MILLISECOND_NANOS);
    }

    @Test
    void aDelayEqualToTheMaxRetryAfterIsHonored() {
        server.setScript(request ->
                request.input() == 15 && request.attempt() == 1 ? httpError(429, ofSeconds(10)) : successAfter(100));

        Run run = runJob(
                server,
                LimitKind.SHARED
                        .createPool(server, LIMIT)
                        .withRetryPolicy(RetryPolicy.DEFAULT.withMaxRetryAfter(ofSeconds(10))));

        assertThat(run.failedInputs()).isEmpty();
        assertThat(server.getArrivalTimesOf(15)).containsExactly(0L, 10_001 * MILLISECOND_NANOS);
    }

    private static int getHost(int input) {
        return input % HOST_COUNT;
    }

    private static Run runJob(ScriptedServer server, StrategyFor<? super Integer> strategy) {
        long[] lastSuccessNanos = {0};
        List<Integer> failedInputs = new ArrayList<>();
        var job = strategy.<Integer, HttpResponse<String>>forEachOutcome(
                createInputs(INPUT_COUNT), createGetOperation(server), outcome -> {
                    if (outcome.succeeded()) {
                        lastSuccessNanos[0] = server.clock.getNanos();
                    } else {
                        failedInputs.add(outcome.input());
                    }
                });
        server.awaitResult(job);
        assertThat(job.progress().succeeded() + failedInputs.size()).isEqualTo(INPUT_COUNT);
        return new Run(lastSuccessNanos[0], server.clock.getNanos(), failedInputs);
    }
}
