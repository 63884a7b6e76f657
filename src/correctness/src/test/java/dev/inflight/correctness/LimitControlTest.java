package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.LimitStats;
import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.ManualOperation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Priorities, changes to a running limit, and its statistics. */
@SuppressWarnings("FutureReturnValueIgnored") // The server's log shows what a job did.
class LimitControlTest {
    private final ScriptedServer server = new ScriptedServer();

    @Test
    void aHigherPriorityTakesTheNextPermit() {
        SharedLimit limit = server.createLimitBuilder().rate(10, ofSeconds(1)).build();
        createInputs(5000).forEach(input -> limit.call(() -> server.apply(input)));
        limit.withPriority(-1).call(() -> server.apply(-9));
        server.runUntil(250 * MILLISECOND_NANOS);

        Strategy.pool(limit.withPriority(1)).forEach(List.of(-2, -3), server);
        limit.withPriority(2).call(() -> server.apply(-1));
        server.runUntil(650 * MILLISECOND_NANOS);

        assertThat(server.getInputs()).containsExactly(0, 1, 2, -1, -2, -3, 3);
    }

    @Test
    void aChangedRateAppliesAtOnceAndKeepsWhatWasUsed() {
        SharedLimit limit = server.createLimitBuilder().rate(10, ofHours(1)).build();
        Strategy.pool(limit).forEach(createInputs(100), server);
        server.runUntil(SECOND_NANOS);

        limit.setRate(25, ofHours(1));
        server.runUntil(2 * SECOND_NANOS);
        assertThat(server.requests).hasSize(25);

        limit.setRate(5, ofHours(1));
        server.runUntil(7000 * SECOND_NANOS);
        assertThat(server.requests).hasSize(30);
    }

    @Test
    void aRateCanBeAddedToALimitThatHadNone() {
        SharedLimit limit = server.createLimitBuilder().inFlight(2).build();
        var job = Strategy.pool(limit).forEach(createInputs(30), server);
        server.runUntil(45 * MILLISECOND_NANOS);

        limit.setRate(1, ofSeconds(1));
        server.awaitResult(job);

        assertThat(server.getArrivalIntervals().subList(10, 29)).allMatch(interval -> interval >= SECOND_NANOS);
    }

    @Test
    void aLoweredBudgetFailsOnlyTheWaitersThatNoLongerFit() {
        SharedLimit limit =
                server.createLimitBuilder().budget(100, ofSeconds(1)).build();
        var job = Strategy.pool(limit).weighing((Integer input) -> input).mapOutcomes(List.of(100, 80, 20), server);

        limit.setBudget(50, ofSeconds(1));

        assertThat(server.awaitResult(job).all()).map(Outcome::succeeded).containsExactly(true, false, true);
    }

    @Test
    void theStatisticsCountWhatTheServerSaw() {
        server.setScript(request -> request.attempt() > 1
                ? successAfter(1000)
                : switch (request.input()) {
                    case 0 -> throttledFor(ofSeconds(10));
                    case 1 -> serverError();
                    default -> successAfter(1000);
                });
        SharedLimit limit =
                server.createLimitBuilder().inFlight(1).rate(50, ofSeconds(1)).build();
        var job = Strategy.pool(limit).retrying(2).forEach(createInputs(3), server);
        server.runUntil(5 * SECOND_NANOS);

        LimitStats paused = limit.getStats();
        assertThat(paused.waiting()).isEqualTo(2);
        assertThat(paused.pausedUntil()).isPresent();
        assertThat(paused.waitTime()).isBetween(ofMillis(9990), ofSeconds(10));

        server.awaitResult(job);
        assertThat(limit.getStats())
                .usingRecursiveComparison()
                .ignoringFields("waitTime")
                .isEqualTo(new LimitStats(0, 0, 5, 2, 1, 0, Duration.ZERO, 1, 50, Optional.empty()));
        assertThat(limit)
                .hasToString("SharedLimit[inFlight=0, limit=1, rate=50/PT1S, waiting=0, attempts=5, throttled=1]");
    }

    @Test
    void jobsAndSingleCallsTakeTurnsWhenWaitersStartOnAnotherThread() {
        ManualOperation operation = new ManualOperation();
        SharedLimit handOffLimit = server.createLimitBuilder().inFlight(1).build();
        CompletableFuture<?> all = CompletableFuture.allOf(
                Strategy.pool(handOffLimit).map(List.of(0, 1, 2), operation),
                handOffLimit.call(() -> operation.apply(50)),
                Strategy.pool(handOffLimit).map(List.of(10, 11), operation));
        do {
            operation.succeedAll();
        } while (server.clock.fireNext());

        assertThat(all).isCompleted();
        assertThat(operation.startedInputs).containsExactly(0, 1, 50, 10, 2, 11);
        assertThat(operation.counter.getPeak()).isOne();
    }
}
