package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Job;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.Strategy;
import dev.inflight.testing.ManualOperation;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backoff and the budget of {@code retrying}. */
@SuppressWarnings("FutureReturnValueIgnored") // The tests assert on the server's request log.
class RetryTest {
    private final ScriptedServer server = new ScriptedServer();
    private final Strategy pool = Strategy.pool(20).timedBy(server.clock);

    @Test
    void theBackoffDoublesUpToTenSecondsAndTheLastErrorIsKept() {
        server.setScript(
                request -> new ScriptedServer.Response(0, new IllegalStateException("try " + request.attempt())));

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(pool.retrying(12).mapOutcomes(createInputs(1), server));

        assertThat(outcomes.all().getFirst().error().orElseThrow()).hasMessage("try 12");
        for (int retry = 0; retry < 11; retry++) {
            long maxBackoffNanos = Math.min((100 * MILLISECOND_NANOS) << retry, 10 * SECOND_NANOS);
            assertThat(server.getArrivalIntervals().get(retry)).isBetween(maxBackoffNanos / 2, maxBackoffNanos);
        }
    }

    @Test
    void jitterSeparatesRetriesOfSimultaneousFailures() {
        server.setScript(request -> request.attempt() == 1 ? serverError() : successAfter(10));

        server.awaitResult(pool.retrying(2).forEach(createInputs(10), server));

        assertThat(server.getArrivalTimes().subList(10, 20)).doesNotHaveDuplicates();
    }

    @Test
    void onlyFailuresThatMatchThePredicateAreRetried() {
        server.setScript(request ->
                request.attempt() > 1 ? successAfter(10) : request.input() == 0 ? serverError() : successAfter(9000));

        Outcomes<Integer, Integer> outcomes = server.awaitResult(pool.timeout(ofSeconds(1))
                .retrying(3, TimeoutException.class::isInstance)
                .mapOutcomes(createInputs(2), server));

        assertThat(outcomes.all()).map(Outcome::succeeded).containsExactly(false, true);
        assertThat(server.getInputs()).containsExactly(0, 1, 1);
    }

    @Test
    void aThrottledResponseConsumesNoAttempt() {
        server.setScript(request ->
                request.attempt() == 3 ? serverError() : request.attempt() < 6 ? throttled() : successAfter(10));

        assertThat(server.awaitResult(pool.retrying(2).map(createInputs(1), server)))
                .containsExactly(0);
    }

    @Test
    void aBackoffHoldsNoSlot() {
        server.setScript(request -> request.input() == 0 && request.attempt() == 1 ? serverError() : successAfter(10));

        server.awaitResult(Strategy.pool(1).timedBy(server.clock).retrying(2).forEach(createInputs(3), server));

        assertThat(server.getInputs()).containsExactly(0, 1, 2, 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2000})
    void anOutageDoesNotMultiplyTheLoad(int successCount) {
        server.setScript(request -> request.input() < successCount ? successAfter(10) : serverError());

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(pool.retrying(2).mapOutcomes(createInputs(5000), server));

        assertThat(outcomes.failures()).hasSize(5000 - successCount);
        assertThat(server.requests).hasSize(2 * 5000 - successCount);
        // A healthy server gets 20 calls every 10 ms.
        assertThat(server.getMaxWindowWeight(ofSeconds(1), input -> input < successCount ? 0 : 1))
                .isLessThan(1100);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 30, 100})
    void transientFailuresLoseNoInput(int percent) {
        Random random = new Random(percent);
        server.setScript(
                request -> request.attempt() < 3 && random.nextInt(100) < percent ? serverError() : successAfter(10));

        assertThat(server.awaitResult(pool.retrying(3).map(createInputs(5000), server)))
                .isEqualTo(createInputs(5000));
    }

    @Test
    void aShortOutageLosesNoInput() {
        server.setScript(request -> request.arrivalNanos() > SECOND_NANOS && request.arrivalNanos() < 2 * SECOND_NANOS
                ? serverError()
                : successAfter(10));

        assertThat(server.awaitResult(pool.retrying(6).map(createInputs(10_000), server)))
                .isEqualTo(createInputs(10_000));
    }

    @Test
    void theRetryBudgetRecoversAfterAnOutage() {
        server.setScript(request -> request.input() < 3000 || (request.input() > 5000 && request.attempt() == 1)
                ? serverError()
                : successAfter(10));

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(pool.retrying(3).mapOutcomes(createInputs(6000), server));

        assertThat(outcomes.failures()).hasSize(3000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stopAndCancelEndARetryBackoff(boolean cancel) {
        server.setScript(request -> serverError());
        var job = pool.retrying(5).forEach(createInputs(15), server);
        server.runUntil(20 * MILLISECOND_NANOS);

        if (cancel) {
            job.cancel(true);
        } else {
            job.stop();
        }

        assertThat(job).isCancelled();
        assertThat(job.ledger().getNow(null).remaining()).containsExactlyElementsOf(createInputs(15));
        assertThat(server.clock.fireNext()).as("a timer is still scheduled").isFalse();
        assertThat(server.requests).hasSize(15);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noRetryStartsAfterAStopOrACancel(boolean useStop) {
        ManualOperation operation = new ManualOperation();
        Job<Integer, Integer, List<Integer>> job =
                Strategy.pool(2).retrying(5).timedBy(server.clock).map(createInputs(1), operation);
        operation.fail(0, new IllegalStateException("expected failure"));
        if (useStop) {
            job.stop();
        } else {
            job.cancel(true);
        }
        assertThat(job).isCompletedExceptionally();
        assertThat(server.clock.fireNext()).isFalse();
        assertThat(operation.startedInputs).containsExactly(0);
        assertThat(job.ledger().getNow(null).remaining()).containsExactly(0);
    }
}
