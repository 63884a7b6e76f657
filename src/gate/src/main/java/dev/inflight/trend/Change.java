package dev.inflight.trend;

/** A change of cost in a series. Each {@code ratio} is the cost after it over the cost before it. */
sealed interface Change {
    /** The index of the first result that shows the change. */
    int runIndex();

    double ratio();

    /** A change point. */
    record Step(int runIndex, double ratio) implements Change {}

    /** A gradual change from the result at {@code runIndex} to that at {@code lastRunIndex}. */
    record Drift(int runIndex, int lastRunIndex, double ratio) implements Change {
        double getRatioPerResult() {
            return Math.pow(ratio, 1.0 / (lastRunIndex - runIndex));
        }
    }

    /** One result that is outside the levels before and after it, and is excluded from the fit. */
    record Outlier(int runIndex, double ratio) implements Change {}
}
