package dev.inflight.trend;

import dev.inflight.gate.Verdict;

/**
 * The verdict on one series.
 *
 * @param baseLogCost the level that the latest one was compared with; NaN if there was no comparison
 */
record SeriesTrend(SeriesFit fit, Verdict verdict, double baseLogCost) {
    Series getSeries() {
        return fit.series();
    }

    double getRatio() {
        return Math.exp(fit.getLatestLogCost() - baseLogCost);
    }

    boolean isFailing() {
        return verdict == Verdict.REGRESSION || verdict == Verdict.MISSING;
    }
}
