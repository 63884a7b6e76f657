package dev.inflight.internal.adaptive;

/**
 * Decides which drops indicate overload. Every drop does, until reductions have failed to stop them. Their ratio is then
 * the <em>background</em>, and only a significant excess over it counts, by a cumulative sum (CUSUM) test. The background
 * expires after a number of drops that doubles each time it is measured again.
 */
final class OverloadDetector {
    private static final double ALARM_SCORE = 4;
    private static final double MAX_BACKGROUND_RATIO = 0.6;
    private static final double MAX_TOLERATED_EXCESS_RATIO = 0.2;
    private static final int INITIAL_LIFETIME_DROPS = 8;
    private static final int MAX_LIFETIME_DROPS = 4096;
    private static final int LIFETIME_FACTOR = 4;
    private static final int MAX_AVERAGED_DROPS = 32;

    private double backgroundDropCount;
    private double backgroundAttemptCount;
    private int lifetimeDrops = INITIAL_LIFETIME_DROPS;
    private int remainingDrops;
    private double score;

    /** Returns whether no recent drop is waiting for confirmation. */
    boolean isQuiet() {
        return score == 0;
    }

    void onSuccess() {
        if (remainingDrops > 0) {
            backgroundAttemptCount++;
            score = Math.max(0, score - getToleratedRatio());
        }
    }

    /** Records a drop, and returns whether it indicates overload. */
    boolean recordDrop() {
        if (remainingDrops > 0) {
            remainingDrops--;
            score += 1 - getToleratedRatio();
            if (remainingDrops > 0 && score < ALARM_SCORE) {
                addBackgroundDrop();
                return false;
            }
        }
        score = 0;
        return true;
    }

    /** Notes that {@code dropCount} of {@code attemptCount} attempts were dropped although the load had been reduced. */
    void setBackground(long dropCount, long attemptCount) {
        backgroundDropCount = (double) dropCount;
        backgroundAttemptCount = (double) attemptCount;
        remainingDrops = lifetimeDrops;
        lifetimeDrops = Math.min(MAX_LIFETIME_DROPS, LIFETIME_FACTOR * lifetimeDrops);
    }

    private void addBackgroundDrop() {
        backgroundAttemptCount++;
        if (++backgroundDropCount > MAX_AVERAGED_DROPS) {
            backgroundDropCount /= 2;
            backgroundAttemptCount /= 2;
        }
    }

    private double getToleratedRatio() {
        double ratio = Math.min(MAX_BACKGROUND_RATIO, backgroundDropCount / backgroundAttemptCount);
        return ratio + Math.min(ratio, MAX_TOLERATED_EXCESS_RATIO);
    }
}
