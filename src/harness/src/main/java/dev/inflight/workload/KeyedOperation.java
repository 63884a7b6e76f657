package dev.inflight.workload;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** Decorates an operation to record the calls in flight for each key, and when each call ends. */
public final class KeyedOperation implements Operation {
    private final Operation operation;
    private final KeyedInputs inputs;
    private final LongSupplier clock;
    private final long originNanos;
    private final Map<Integer, Probe> probes;
    private final LongAdder elapsedNanosSum = new LongAdder();

    /** @param clock the time in ns */
    public KeyedOperation(Operation operation, KeyedInputs inputs, LongSupplier clock) {
        this.operation = operation;
        this.inputs = inputs;
        this.clock = clock;
        probes = inputs.keys().stream().distinct().collect(Collectors.toMap(key -> key, _ -> new Probe()));
        originNanos = clock.getAsLong();
    }

    @Override
    @SuppressWarnings("NullAway") // Every key has a probe.
    public CompletableFuture<Integer> apply(Integer input) {
        Probe probe = probes.get(inputs.getKey(input));
        probe.recordStart();
        return operation.apply(input).thenApply(result -> {
            probe.recordEnd();
            elapsedNanosSum.add(clock.getAsLong() - originNanos);
            return result;
        });
    }

    public int getPeakPerKey() {
        return probes.values().stream().mapToInt(Probe::getPeak).max().orElse(0);
    }

    /** The mean time from {@code startNanos} to the end of a call, once all have ended. */
    public double getMeanNanosToResult(long startNanos) {
        return elapsedNanosSum.doubleValue() / inputs.keys().size() - (startNanos - originNanos);
    }
}
