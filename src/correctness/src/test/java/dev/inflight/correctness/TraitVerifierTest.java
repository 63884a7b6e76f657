package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.Strategy;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Trait;
import dev.inflight.testing.Await;
import dev.inflight.workload.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The pool has every trait, so no verification that it lacks one may pass. */
class TraitVerifierTest {
    private final Strategy pool = Strategy.pool(TraitVerifier.LIMIT);

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Threads.createTimer();

    @ParameterizedTest
    @EnumSource
    void rejectsAFalseAbsence(Trait trait) {
        assertAbsenceIsRejected(pool::map, trait);
    }

    @ParameterizedTest
    @EnumSource(names = {"REFILLS", "FAILS_FAST", "CANCELS", "KEEPS_NULLS"})
    void rejectsAFalseAbsenceIfTheRunnerReactsAfterTheQuietPeriod(Trait trait) {
        assertAbsenceIsRejected(
                (inputs, operation) -> pool.map(
                        inputs,
                        input -> input < TraitVerifier.LIMIT
                                ? delayCompletion(operation.apply(input))
                                : operation.apply(input)),
                trait);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Integer> delayCompletion(CompletableFuture<Integer> call) {
        long delayNanos = 2 * Await.QUIET_PERIOD.toNanos();
        CompletableFuture<Integer> delayed =
                call.whenCompleteAsync((_, _) -> {}, task -> timer.schedule(task, delayNanos, NANOSECONDS));
        delayed.whenComplete((_, _) -> call.cancel(true));
        return delayed;
    }

    private static void assertAbsenceIsRejected(Runner runner, Trait trait) {
        assertThatThrownBy(() -> new TraitVerifier(Contender.POOL, runner).verify(trait, false))
                .hasMessageContaining("pool has the trait " + trait);
    }
}
