package dev.inflight.trend;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Gate;
import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Threshold;
import java.util.List;

/**
 * The analysis of a {@link History}.
 *
 * @param window the number of latest results in which a step is new
 * @param rows worst first
 */
public record Trend(
        History history, Threshold threshold, int window, List<SeriesTrend> rows, SeriesTrend geometricMean) {
    public static final int DEFAULT_WINDOW = 5;

    /** For all series together (Bonferroni). */
    private static final double ALPHA = 0.015;

    /**
     * Analyses every series, and the geometric mean of the rows that the latest result has.
     *
     * @throws IllegalArgumentException if the latest result has lost all rows, with no failure or option to explain it
     */
    public static Trend analyze(History history, Gate gate, int window) {
        Threshold threshold = gate.threshold();
        List<Series> allSeries = history.createSeries().stream()
                .map(series -> Bimodality.mergeLevels(series, threshold, window))
                .toList();
        double alpha = ALPHA / Math.max(1, allSeries.size());
        List<SeriesFit> fits = SeriesFit.fitAll(allSeries, alpha, threshold);
        NewChangeDetector detector =
                new NewChangeDetector(history, gate, window, SeriesFit.getMaxOutlierLogRatio(fits));
        List<SeriesTrend> rows = fits.stream()
                .map(detector::judgeRow)
                .sorted(SeriesTrend.WORST_FIRST)
                .toList();

        List<Series> comparedRows = rows.stream()
                .filter(row -> row.getSeries().metric().equals(MetricSpec.PRIMARY) && !Double.isNaN(row.getRatio()))
                .map(SeriesTrend::getSeries)
                .toList();
        if (comparedRows.isEmpty()
                && history.isLatestComplete()
                && rows.getFirst().isFailing()) {
            String file = history.getRuns().getLast().file();
            throw new IllegalArgumentException("nothing matches: " + file
                    + " has no row in common with an earlier result; --allow-missing accepts that");
        }
        Series suite = SuiteIndex.computeSeries(comparedRows, history.getRuns().size());
        SeriesFit suiteFit = SeriesFit.fitAll(List.of(suite), alpha, threshold).getFirst();
        return new Trend(history, threshold, window, rows, detector.judgeSeries(suiteFit));
    }

    public int getExitCode() {
        boolean failed = geometricMean.isFailing() || rows.stream().anyMatch(SeriesTrend::isFailing);
        return failed || !history.isLatestComplete() ? Comparison.FAILED : Comparison.PASSED;
    }
}
