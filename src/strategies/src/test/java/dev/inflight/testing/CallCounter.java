package dev.inflight.testing;

/** Counts the calls that have started and ended. Thread-safe. */
public final class CallCounter {
    private int startCount;
    private int endCount;
    private int peak;

    public synchronized void recordStart() {
        peak = Math.max(peak, ++startCount - endCount);
    }

    public synchronized void recordEnd() {
        endCount++;
    }

    public synchronized int getCallCount() {
        return startCount;
    }

    public synchronized int getInFlight() {
        return startCount - endCount;
    }

    public synchronized int getPeak() {
        return peak;
    }
}
