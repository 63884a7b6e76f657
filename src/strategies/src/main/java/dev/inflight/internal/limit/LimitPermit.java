package dev.inflight.internal.limit;

import dev.inflight.internal.adaptive.Sample;
import dev.inflight.spi.Permit;
import org.jspecify.annotations.Nullable;

/** A provider's permit, with what the limiter's own policy knows of its attempt. One thread at a time uses it. */
public final class LimitPermit {
    final Permit providerPermit;
    final long weight;
    /** Its number among the limiter's grants. */
    final long sequence;
    /** Known for a sample of the permits, so that most need no clock. */
    final long grantNanos;

    private final Limiter limiter;
    private @Nullable Sample sample;
    private boolean released;

    LimitPermit(Limiter limiter, Permit providerPermit, long weight, long sequence, long grantNanos) {
        this.limiter = limiter;
        this.providerPermit = providerPermit;
        this.weight = weight;
        this.sequence = sequence;
        this.grantNanos = grantNanos;
    }

    /** Returns whether a pause has begun since the grant, so that it must be released unused. */
    public boolean isRevoked() {
        return limiter.precedesPause(sequence) || providerPermit.isRevoked();
    }

    /** Notes that the operation has been called. */
    public void markStarted(InputHistory history) {
        sample = limiter.onStart(weight, history);
        providerPermit.markStarted();
    }

    /** Releases it without a report, unless it has been released. */
    public void releaseUnused() {
        if (!released) {
            released = true;
            limiter.releaseUnused(this);
        }
    }

    /**
     * Releases it when the attempt's work has terminated.
     *
     * @param primary whether this limiter stands for the server that sent the attempt's throttle, timeout or headers
     * @return what becomes of the input, if a primary limiter was throttled
     */
    public @Nullable ThrottleDecision release(AttemptResult result, boolean primary) {
        released = true;
        return limiter.release(this, sample, result, primary);
    }
}
