package dev.inflight.distributed;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** An API server's view of its clients, on the real clock: the peak in flight, and the most starts in any second. */
public final class CountingApi {
    private final Deque<Long> recentStartNanos = new ArrayDeque<>();
    private int inFlight;
    private int peakInFlight;
    private int peakPerSecond;

    public synchronized CompletableFuture<Void> call(Duration duration) {
        long nowNanos = System.nanoTime();
        recentStartNanos.add(nowNanos);
        while (nowNanos - recentStartNanos.element() >= TimeUnit.SECONDS.toNanos(1)) {
            recentStartNanos.remove();
        }
        peakPerSecond = Math.max(peakPerSecond, recentStartNanos.size());
        peakInFlight = Math.max(peakInFlight, ++inFlight);
        return new CompletableFuture<Boolean>()
                .completeOnTimeout(true, duration.toNanos(), TimeUnit.NANOSECONDS)
                .thenRun(this::finishCall);
    }

    public synchronized void resetPeaks() {
        peakInFlight = 0;
        peakPerSecond = 0;
    }

    public synchronized int getPeakInFlight() {
        return peakInFlight;
    }

    public synchronized int getPeakPerSecond() {
        return peakPerSecond;
    }

    private synchronized void finishCall() {
        inFlight--;
    }
}
