package dev.inflight.pushback;

/**
 * How much weight a server takes in each period. A call weighs 1 unless its scenario says otherwise.
 *
 * @param burst what a token bucket holds, or 0 for a count that starts afresh with each period
 * @param changeNanos the time from which {@code changedAmount} replaces {@code amount}
 */
public record Quota(long amount, long periodNanos, long burst, long changeNanos, long changedAmount) {
    public static Quota ofBucket(long amount, long periodNanos, long burst) {
        return new Quota(amount, periodNanos, burst, Long.MAX_VALUE, amount);
    }

    public static Quota ofWindow(long amount, long periodNanos) {
        return new Quota(amount, periodNanos, 0, Long.MAX_VALUE, amount);
    }

    Quota withChange(long nanos, double factor) {
        return new Quota(amount, periodNanos, burst, nanos, Math.max(1, Math.round(amount * factor)));
    }

    long getAmount(long nowNanos) {
        return nowNanos < changeNanos ? amount : changedAmount;
    }

    /** What is left of a quota during one job. */
    interface State {
        /** Takes the weight and returns 0, or takes nothing and returns how long it is until the weight is there. */
        long tryConsume(long weight, long now);
    }

    State open(double usedRatio) {
        State quotaState = burst == 0 ? new Window() : new Bucket();
        quotaState.tryConsume((long) (usedRatio * (burst == 0 ? amount : burst)), 0);
        return quotaState;
    }

    private final class Bucket implements State {
        private double fullNanos;

        @Override
        public long tryConsume(long weight, long now) {
            double nanosPerToken = (double) periodNanos / getAmount(now);
            double fullAfterTaking = Math.max(fullNanos, (double) now) + weight * nanosPerToken;
            long wait = (long) (fullAfterTaking - burst * nanosPerToken - now);
            if (wait > 0) {
                return wait;
            }
            fullNanos = fullAfterTaking;
            return 0;
        }
    }

    private final class Window implements State {
        private long endNanos;
        private long used;

        @Override
        public long tryConsume(long weight, long now) {
            if (now >= endNanos) {
                endNanos = (now / periodNanos + 1) * periodNanos;
                used = 0;
            }
            if (used + weight > getAmount(now)) {
                return endNanos - now;
            }
            used += weight;
            return 0;
        }
    }
}
