package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static dev.inflight.testing.TestFutures.getError;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.Job;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.ManualOperation;
import dev.inflight.testing.NonCancellableFuture;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Probe;
import dev.inflight.workload.SimulatedClock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class TimeoutTest {
    private static final Duration TIMEOUT = Duration.ofMillis(100);

    private final SimulatedClock clock = new SimulatedClock();
    private final ManualOperation operation = new ManualOperation();
    private final Strategy withTimeout = Strategy.pool(2).timeout(TIMEOUT).timedBy(clock);

    @Test
    void anUnresponsiveServerNeverHasMoreOpenRequestsThanTheLimit() {
        Probe openRequests = new Probe();
        CompletableFuture<Outcomes<Integer, Integer>> job = withTimeout.mapOutcomes(createInputs(100), input -> {
            openRequests.recordStart();
            return new CompletableFuture<Integer>() {
                // As HttpClient does, it aborts the exchange only if it may interrupt.
                @Override
                public boolean cancel(boolean mayInterruptIfRunning) {
                    if (mayInterruptIfRunning && !isDone()) {
                        openRequests.recordEnd();
                    }
                    return super.cancel(mayInterruptIfRunning);
                }
            };
        });
        clock.runUntilDone(job);
        assertThat(openRequests.getPeak()).isEqualTo(2);
        assertThat(openRequests.getInFlight()).isZero();
        assertThat(clock.getNanos()).isEqualTo(50 * TIMEOUT.toNanos());
        assertThat(job.join().all())
                .hasSize(100)
                .allSatisfy(outcome -> assertThat(outcome.error()).containsInstanceOf(TimeoutException.class));
    }

    @Test
    void waitingForASlotOrAPermitDoesNotCount() {
        SharedLimit limit = SharedLimit.builder().inFlight(1).timedBy(clock).build();
        limit.call(() -> new FakeOperation(clock, input -> 10 * TIMEOUT.toNanos()).apply(0));
        CompletableFuture<List<Integer>> job = withTimeout
                .limitedBy(limit)
                .map(createInputs(9), new FakeOperation(clock, input -> TIMEOUT.toNanos() - 1));
        clock.runUntilDone(job);
        assertThat(job).isCompletedWithValue(createInputs(9));
    }

    @Test
    void aCallThatCannotBeCancelledFailsOnTimeAndHoldsItsSlot() {
        List<NonCancellableFuture<Integer>> stages = new ArrayList<>();
        Job<Integer, Integer, Outcomes<Integer, Integer>> job = withTimeout.mapOutcomes(createInputs(3), input -> {
            stages.add(new NonCancellableFuture<>());
            return stages.get(input);
        });
        clock.fireNext();
        assertProgress(job, 2, 0, 2);

        stages.get(0).complete(0);
        stages.get(2).complete(2);
        assertThat(job.getNow(null).all()).extracting(Outcome::succeeded).containsExactly(false, false, true);
    }

    @Test
    void aCallThatCompletedInTimeDoesNotTimeOutWhileTheListenerIsBusy() {
        List<Outcome<Integer, Integer>> received = new ArrayList<>();
        Strategy.pool(4).timeout(TIMEOUT).timedBy(clock).forEachOutcome(createInputs(4), operation, outcome -> {
            received.add(outcome);
            if (outcome.index() < 2) {
                operation.succeed((int) outcome.index() + 1);
            }
            if (outcome.index() == 1) {
                clock.fireNext();
            }
        });
        operation.succeed(0);
        received.sort(Comparator.comparingLong(Outcome::index));
        assertThat(received).extracting(Outcome::succeeded).containsExactly(true, true, true, false);
    }

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "hedge", "retry"})
    void timersFireDuringARunOfCacheHits(String timerKind) {
        Strategy strategy = switch (timerKind) {
            case "timeout" -> withTimeout;
            case "hedge" -> Strategy.poolHedged(2, TIMEOUT, clock);
            default -> Strategy.pool(2).retrying(2).timedBy(clock);
        };
        List<Integer> received = new ArrayList<>();
        AtomicBoolean firstCall = new AtomicBoolean(true);
        strategy.<Integer, Integer>forEachOutcome(
                createInputs(50),
                input -> {
                    if (firstCall.getAndSet(false)) {
                        return timerKind.equals("retry") ? failedFuture(new IOException()) : new CompletableFuture<>();
                    }
                    if (input == 5) {
                        clock.fireNext();
                    }
                    return completedFuture(input);
                },
                outcome -> received.add((int) outcome.index()));
        assertThat(received).startsWith(1, 2, 3, 4, 5, 0, 6);
    }

    @Test
    void aTimeoutFailsMapAndNamesItsDuration() {
        CompletableFuture<?> job = withTimeout.map(createInputs(9), operation);
        clock.runUntilDone(job);
        assertThat(getError(job)).isInstanceOf(TimeoutException.class).hasMessageContaining(TIMEOUT.toString());
        assertThat(operation.startedInputs).containsExactly(0, 1);
    }

    @Test
    void noTimerOutlivesTheJob() {
        CompletableFuture<?> job = withTimeout.map(createInputs(9), operation);
        operation.succeedAll();
        assertThat(job).isCompleted();
        assertThat(clock.fireNext()).isFalse();
    }

    @Test
    void aTimeoutMustBePositive() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> withTimeout.timeout(Duration.ZERO))
                .withMessageContaining("timeout");
    }

    @Test
    void aSlowListenerOnItsExecutorTimesOutNoCallThatWasAnswered() {
        ScriptedServer server = new ScriptedServer();
        server.setScript(request -> successAfter(50 + request.input()));
        List<Runnable> tasks = new ArrayList<>();
        var job = Strategy.pool(4)
                .timedBy(server.clock)
                .timeout(Duration.ofMillis(100))
                .startingOn(tasks::add)
                .forEachOutcome(createInputs(12), server, _ -> server.runUntil(server.clock.getNanos() + SECOND_NANOS));

        while (!tasks.isEmpty() || server.clock.fireNext()) {
            if (!tasks.isEmpty()) {
                tasks.removeFirst().run();
            }
        }

        assertProgress(job, 12, 12, 0);
    }
}
