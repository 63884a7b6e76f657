package dev.inflight.quota;

/** One quota of a server: a token bucket that starts full, or a fixed window that starts at time 0. */
public final class ServerQuota {
    /** What a quota counts. Output tokens are charged when the call ends, and the others when it arrives. */
    public enum Resource {
        REQUESTS,
        INPUT_TOKENS,
        OUTPUT_TOKENS
    }

    final Resource resource;
    final long limit;
    final long periodNanos;
    private final boolean continuous;
    private double remaining;
    private long updateNanos;

    public ServerQuota(Resource resource, long limit, long periodNanos, boolean continuous) {
        this.resource = resource;
        this.limit = limit;
        this.periodNanos = periodNanos;
        this.continuous = continuous;
        remaining = (double) limit;
    }

    /**
     * Returns a full copy, for the best possible client. Another client takes {@code otherShare} of a bucket's refill, and
     * nothing of a window that is drained as it opens.
     */
    ServerQuota createCopy(double otherShare) {
        return new ServerQuota(
                resource, limit, continuous ? (long) (periodNanos / (1 - otherShare)) : periodNanos, continuous);
    }

    long getCost(QuotaServer.Call call) {
        return switch (resource) {
            case REQUESTS -> 1;
            case INPUT_TOKENS -> call.inputTokens();
            case OUTPUT_TOKENS -> call.outputTokens();
        };
    }

    void advanceTo(long nowNanos) {
        if (continuous) {
            remaining = Math.min((double) limit, remaining + (double) (nowNanos - updateNanos) * limit / periodNanos);
        } else if (nowNanos / periodNanos > updateNanos / periodNanos) {
            remaining = (double) limit;
        }
        updateNanos = nowNanos;
    }

    void consume(long cost) {
        remaining -= cost;
    }

    long getRemaining() {
        return Math.max(0, (long) remaining);
    }

    /** Returns the time until {@code amount} is available. */
    long getDelayNanos(long amount) {
        if (remaining >= amount) {
            return 0;
        }
        return continuous
                ? (long) Math.ceil((amount - remaining) * periodNanos / limit)
                : periodNanos - updateNanos % periodNanos;
    }
}
