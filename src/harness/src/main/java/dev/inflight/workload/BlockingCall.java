package dev.inflight.workload;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.function.IntToLongFunction;

/** A call that really blocks, as an SDK's would: it holds its thread for the input's delay, and returns the input. */
public final class BlockingCall {
    private final IntToLongFunction delayNanos;
    private final Probe probe = new Probe();

    public BlockingCall(IntToLongFunction delayNanos) {
        this.delayNanos = delayNanos;
    }

    public Probe getProbe() {
        return probe;
    }

    public Integer call(Integer input) {
        probe.recordStart();
        try {
            Thread.sleep(Duration.ofNanos(delayNanos.applyAsLong(input)));
            return input;
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new CancellationException("the call for input " + input + " was interrupted");
        } finally {
            probe.recordEnd();
        }
    }
}
