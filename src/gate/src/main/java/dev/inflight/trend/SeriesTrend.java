package dev.inflight.trend;

import dev.inflight.gate.Verdict;
import java.util.Comparator;

/**
 * The verdict on one series.
 *
 * @param baseLogCost the level that the latest one was compared with; NaN if there was no comparison
 */
record SeriesTrend(SeriesFit fit, Verdict verdict, double baseLogCost) {
    static final Comparator<SeriesTrend> WORST_FIRST =
            Comparator.comparing(SeriesTrend::verdict).thenComparing(SeriesTrend::getRatio, Comparator.reverseOrder());

    Series getSeries() {
        return fit.series();
    }

    double getLatestLogCost() {
        return fit.getLogCost(fit.series().getLastRun());
    }

    double getRatio() {
        return Math.exp(getLatestLogCost() - baseLogCost);
    }

    boolean isFailing() {
        return verdict == Verdict.REGRESSION || verdict == Verdict.MISSING;
    }
}
