package dev.inflight.internal.adaptive;

import org.jspecify.annotations.Nullable;

/** What a {@link LimitAlgorithm} knows of one attempt. */
public final class Sample {
    final long startNanos;
    /** At its start, itself included. */
    final int inFlight;

    final long weight;

    /** The number of earlier starts. */
    final long sequence;
    /** Whether no earlier attempt since the last overload started with as many in flight. */
    boolean isPeak;
    /** The window that measures its latency, if any. */
    @Nullable
    LatencyWindow window;

    Sample(long startNanos, int inFlight, long weight, long sequence) {
        this.startNanos = startNanos;
        this.inFlight = inFlight;
        this.weight = weight;
        this.sequence = sequence;
    }
}
