package dev.inflight.internal.adaptive;

/**
 * Decides which drops of one kind indicate overload, by a cumulative sum (CUSUM) test against the <em>background</em>: the
 * ratio of drops that occur at any load. Its caller measures that ratio, or raises the tolerance when reductions have failed
 * to stop the drops. A raised tolerance decays with each drop, more slowly each time.
 */
final class OverloadDetector {
    private static final double THRESHOLD_GROWTH = 3;
    private static final double INITIAL_LIFETIME_DROPS = 20;
    private static final double MAX_LIFETIME_DROPS = 2000;
    private static final double LIFETIME_GROWTH = 3;
    private static final double NEGLIGIBLE_RATIO = 0.04;
    private static final double BACKGROUND_DECAY = 0.75;
    private static final double MAX_BACKGROUND_RATIO = 0.4;
    private static final int MIN_BACKGROUND_COUNT = 6;
    private static final int MAX_BACKGROUND_COUNT = 200;

    private final double minThreshold;
    private final double excessRatio;
    private double threshold;
    private double lifetimeDrops = INITIAL_LIFETIME_DROPS;
    private double score;
    private double backgroundRatio;
    private int backgroundCount = MIN_BACKGROUND_COUNT;

    /** It tolerates {@code excessRatio} of drops above the background, and fewer than {@code minThreshold} beyond that. */
    OverloadDetector(double minThreshold, double excessRatio) {
        this.minThreshold = minThreshold;
        this.excessRatio = excessRatio;
        threshold = minThreshold;
    }

    /** Returns whether no recent drop is waiting for confirmation. */
    boolean isQuiet() {
        return score == 0;
    }

    void onSuccess() {
        score = Math.max(0, score - getToleratedRatio());
    }

    /** Returns whether the drop indicates overload. One that is {@code decisive} does, unless there is a background. */
    boolean recordDrop(boolean decisive) {
        score += 1 - getToleratedRatio();
        threshold = Math.max(minThreshold, threshold * (1 - 1 / lifetimeDrops));
        if (score < threshold && !(decisive && threshold == minThreshold && backgroundRatio < NEGLIGIBLE_RATIO)) {
            return false;
        }
        score = 0;
        backgroundRatio *= BACKGROUND_DECAY;
        return true;
    }

    /** Records an attempt that the load cannot have affected. */
    void recordBackground(boolean dropped) {
        backgroundCount = Math.min(MAX_BACKGROUND_COUNT, backgroundCount + 1);
        backgroundRatio += ((dropped ? 1 : 0) - backgroundRatio) / backgroundCount;
    }

    /** Notes that reductions did not stop the drops. The tolerance grows in steps, since that finding can be wrong. */
    void raiseTolerance() {
        lifetimeDrops = Math.min(MAX_LIFETIME_DROPS, LIFETIME_GROWTH * lifetimeDrops);
        threshold *= THRESHOLD_GROWTH;
        backgroundRatio = getToleratedRatio();
    }

    private double getToleratedRatio() {
        return Math.min(MAX_BACKGROUND_RATIO, 1.5 * backgroundRatio) + excessRatio;
    }
}
