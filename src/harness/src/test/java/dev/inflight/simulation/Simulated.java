package dev.inflight.simulation;

import dev.inflight.contender.Runner;
import dev.inflight.workload.Delays;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Operation;
import dev.inflight.workload.SimulatedClock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs a job on the simulated clock, with a runner that needs no thread and no timer. */
final class Simulated {
    private Simulated() {}

    static long computeMakespanNanos(Runner runner, Delays delays) {
        SimulatedClock clock = new SimulatedClock();
        if (!tryRunToCompletion(runner, delays, new FakeOperation(clock, delays::getNanos), clock)) {
            throw new IllegalStateException("the job hangs");
        }
        return clock.getNanos();
    }

    /** Returns false if no timer remains before the job completes. Throws if the job fails or its results are wrong. */
    static boolean tryRunToCompletion(Runner runner, Delays delays, Operation operation, SimulatedClock clock) {
        List<Integer> inputs = delays.getInputs();
        CompletableFuture<List<Integer>> job;
        try {
            job = runner.run(inputs, operation);
        } catch (Exception e) {
            throw new CompletionException(e);
        }
        if (!clock.tryRunUntilDone(job)) {
            return false;
        }
        if (!job.join().equals(inputs)) {
            throw new IllegalStateException("the results do not equal the inputs in input order");
        }
        return true;
    }
}
