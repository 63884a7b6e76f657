package dev.inflight.simulation;

import dev.inflight.contender.KeyedContender;
import dev.inflight.contender.KeyedSettings;
import dev.inflight.contender.Runner;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.KeyedInputs;
import dev.inflight.workload.KeyedOperation;
import dev.inflight.workload.SimulatedClock;
import java.util.Optional;

/** One job with a limit per key, in simulated time. */
record KeyedRun(long finishNanos, double meanNanosToResult, int peak, int getPeakPerKey) {
    /** Runs a contender that needs no thread. Empty if it hangs: the job is unfinished, and no call is in flight. */
    static Optional<KeyedRun> of(KeyedContender contender, KeyedInputs inputs, int limit, int perKey) {
        SimulatedClock clock = new SimulatedClock();
        FakeOperation fake = new FakeOperation(clock, inputs.delays()::getNanos);
        KeyedOperation operation = new KeyedOperation(fake, inputs, clock::getNanos);
        try (Runner runner = contender.open(new KeyedSettings(limit, perKey, inputs::getKey))) {
            return Simulated.tryRunToCompletion(runner, inputs.delays(), operation, clock)
                    ? Optional.of(new KeyedRun(
                            clock.getNanos(),
                            operation.getMeanNanosToResult(0),
                            fake.getProbe().getPeak(),
                            operation.getPeakPerKey()))
                    : Optional.empty();
        }
    }
}
