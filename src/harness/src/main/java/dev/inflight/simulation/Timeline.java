package dev.inflight.simulation;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Settings;
import dev.inflight.workload.Delays;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * When each call of one job ran.
 *
 * @param calls in input order
 */
public record Timeline(Contender contender, long makespanNanos, int peak, List<Call> calls) {
    /** The reference scenario: 25 operations of 1 to 9 s. */
    public static final Delays REFERENCE = Delays.ofMillis(
            1000, 4000, 2000, 1000, 4000, 7000, 9000, 9000, 1000, 1000, 9000, 8000, 6000, 3000, 8000, 5000, 9000, 7000,
            7000, 8000, 4000, 6000, 5000, 9000, 9000);

    public static final int REFERENCE_LIMIT = 5;

    public record Call(int input, long startNanos, long endNanos) {}

    /** The strategies that need nothing but a limit. */
    public static List<Timeline> ofPlainStrategies(Delays delays, int limit) {
        return Contender.listPlainStrategies().stream()
                .map(contender -> of(contender, delays, limit, Duration.ZERO))
                .toList();
    }

    /** Runs a contender that needs no thread on the simulated clock. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static Timeline of(Contender contender, Delays delays, int limit, Duration hedgeAge) {
        SimulatedClock clock = new SimulatedClock();
        FakeOperation operation = new FakeOperation(clock, delays.createAttemptDelays());
        List<Call> calls = new ArrayList<>();
        try (Runner runner = contender.open(new Settings(limit, clock, hedgeAge, delays))) {
            CompletableFuture<?> job = runner.run(delays.getInputs(), input -> {
                long startNanos = clock.getNanos();
                CompletableFuture<Integer> call = operation.apply(input);
                call.whenComplete((_, _) -> calls.add(new Call(input, startNanos, clock.getNanos())));
                return call;
            });
            clock.runUntilDone(job);
            job.join();
        } catch (Exception e) {
            throw new CompletionException(contender.getLabel() + " failed on the simulated clock", e);
        }
        calls.sort(Comparator.comparingInt(Call::input).thenComparingLong(Call::startNanos));
        return new Timeline(contender, clock.getNanos(), operation.getProbe().getPeak(), calls);
    }
}
