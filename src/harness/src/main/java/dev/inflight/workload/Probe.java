package dev.inflight.workload;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts calls, and how many are in flight. */
public final class Probe {
    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicInteger inFlight = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();

    /** Returns the number of calls in flight, this one included. */
    public int recordStart() {
        calls.incrementAndGet();
        int inFlightCount = inFlight.incrementAndGet();
        if (inFlightCount > peak.get()) {
            peak.accumulateAndGet(inFlightCount, Math::max);
        }
        return inFlightCount;
    }

    public void recordEnd() {
        inFlight.decrementAndGet();
    }

    public int getCallCount() {
        return calls.get();
    }

    public int getInFlight() {
        return inFlight.get();
    }

    public int getPeak() {
        return peak.get();
    }
}
