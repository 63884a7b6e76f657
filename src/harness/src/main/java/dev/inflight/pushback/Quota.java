package dev.inflight.pushback;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * How much weight a server takes in each period. A call weighs 1 unless its scenario says otherwise.
 *
 * @param burst the weight that an unused quota admits at once
 * @param changeNanos the time from which {@code changedAmount} replaces {@code amount}
 */
public record Quota(Kind kind, long amount, long periodNanos, long burst, long changeNanos, long changedAmount) {
    /** How the server counts. The sliding logs count calls, whatever their weight. */
    public enum Kind {
        TOKEN_BUCKET,
        FIXED_WINDOW,
        SLIDING_LOG,
        SLIDING_LOG_WITH_REJECTIONS
    }

    public static Quota ofBucket(long amount, long periodNanos, long burst) {
        return new Quota(Kind.TOKEN_BUCKET, amount, periodNanos, burst, Long.MAX_VALUE, amount);
    }

    public static Quota ofWindow(long amount, long periodNanos) {
        return new Quota(Kind.FIXED_WINDOW, amount, periodNanos, amount, Long.MAX_VALUE, amount);
    }

    public Quota withChange(long nanos, double factor) {
        return new Quota(kind, amount, periodNanos, burst, nanos, Math.max(1, Math.round(amount * factor)));
    }

    long getAmount(long nowNanos) {
        return nowNanos < changeNanos ? amount : changedAmount;
    }

    /** What is left of a quota during one job. */
    interface State {
        /** Takes the weight and returns 0, or returns how long it is until the weight is there. */
        long tryConsume(long weight, long now);
    }

    State open(double usedRatio) {
        State quotaState = switch (kind) {
            case TOKEN_BUCKET -> new Bucket();
            case FIXED_WINDOW -> new Window();
            case SLIDING_LOG, SLIDING_LOG_WITH_REJECTIONS -> new SlidingLog();
        };
        for (long used = 1; used <= usedRatio * burst; used++) {
            quotaState.tryConsume(1, 0);
        }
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

    private final class SlidingLog implements State {
        private final Queue<Long> expiryNanos = new ArrayDeque<>();

        @Override
        public long tryConsume(long weight, long now) {
            boolean accepts = trim(now) < getAmount(now);
            if (accepts || kind == Kind.SLIDING_LOG_WITH_REJECTIONS) {
                expiryNanos.add(now + periodNanos);
                trim(now);
            }
            return accepts ? 0 : expiryNanos.element() - now;
        }

        /** Keeps the latest unexpired entries, up to the amount, and returns their count. */
        private int trim(long now) {
            while (!expiryNanos.isEmpty() && (expiryNanos.element() <= now || expiryNanos.size() > getAmount(now))) {
                expiryNanos.remove();
            }
            return expiryNanos.size();
        }
    }
}
