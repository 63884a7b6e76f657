package dev.inflight.trend;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Gate;
import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Threshold;
import dev.inflight.gate.VarianceEstimate;
import dev.inflight.gate.Verdict;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The analysis of a {@link History}. */
public final class Trend {
    public static final int DEFAULT_WINDOW = 5;

    static final Comparator<SeriesTrend> WORST_FIRST =
            Comparator.comparing(SeriesTrend::verdict).thenComparing(SeriesTrend::getRatio, Comparator.reverseOrder());

    /** For all series together (Bonferroni). */
    private static final double ALPHA = 0.015;

    private final History history;
    private final Gate gate;
    private final NewChangeDetector detector;
    private final List<SeriesTrend> rows;
    private final SeriesTrend geometricMean;

    /**
     * Analyses every series, and the geometric mean of the rows that the latest result has.
     *
     * @throws IllegalArgumentException if the latest result has lost all rows, and neither a failure nor {@code gate}
     *     explains that
     */
    public Trend(History history, Gate gate, int window) {
        this.history = history;
        this.gate = gate;
        Threshold threshold = gate.threshold();
        List<Series> allSeries = history.createSeries().stream()
                .map(series -> Bimodality.mergeLevels(series, threshold, window))
                .toList();
        double alpha = ALPHA / allSeries.size();
        List<VarianceEstimate> noises = RunNoise.estimateVariances(allSeries, threshold);
        List<SeriesFit> fits = IntStream.range(0, allSeries.size())
                .parallel()
                .mapToObj(index -> SeriesFit.fit(allSeries.get(index), noises.get(index), alpha, threshold))
                .toList();
        double maxOutlierLogRatio = fits.stream()
                .mapToDouble(SeriesFit::getMaxOutlierLogRatio)
                .max()
                .orElse(0);
        detector = new NewChangeDetector(threshold, window, history.getRuns().size(), maxOutlierLogRatio);
        rows = fits.stream().map(this::judgeRow).sorted(WORST_FIRST).toList();

        List<Series> comparedRows = rows.stream()
                .filter(row -> row.getSeries().metric().equals(MetricSpec.PRIMARY) && !Double.isNaN(row.getRatio()))
                .map(SeriesTrend::getSeries)
                .toList();
        if (comparedRows.isEmpty()
                && history.isLatestComplete()
                && rows.getFirst().isFailing()) {
            throw new IllegalArgumentException(
                    "nothing matches: " + history.getRuns().getLast().file()
                            + " has no row in common with an earlier result; --allow-missing accepts that");
        }
        Series suite = SuiteIndex.computeSeries(comparedRows, detector.runCount());
        VarianceEstimate suiteNoise =
                RunNoise.estimateVariances(List.of(suite), threshold).getFirst();
        geometricMean = detector.judgeSeries(SeriesFit.fit(suite, suiteNoise, alpha, threshold));
    }

    public int getExitCode() {
        boolean failed = !history.isLatestComplete()
                || geometricMean.isFailing()
                || rows.stream().anyMatch(SeriesTrend::isFailing);
        return failed ? Comparison.FAILED : Comparison.PASSED;
    }

    History getHistory() {
        return history;
    }

    NewChangeDetector getDetector() {
        return detector;
    }

    /** Worst first. */
    List<SeriesTrend> getRows() {
        return rows;
    }

    SeriesTrend getGeometricMean() {
        return geometricMean;
    }

    private SeriesTrend judgeRow(SeriesFit fit) {
        Series series = fit.series();
        // As in a comparison, a run without -prof gc has lost no row.
        boolean optional = series.metric().kind() == MetricSpec.Kind.BYTES
                && !gate.metrics().contains(series.metric());
        boolean accepted =
                optional || (history.isLatestComplete() && gate.allowsMissing(series.key(), series.metric()));
        if (series.presence() == Series.Presence.LOST && !accepted) {
            return new SeriesTrend(fit, Verdict.MISSING, Double.NaN);
        }
        // One suite of a data.js can lag behind the others, or have been retired.
        boolean stale = series.points().getLast().runIndex() < detector.runCount() - detector.window();
        if (series.presence() != Series.Presence.PRESENT || stale) {
            return new SeriesTrend(fit, Verdict.REMOVED, Double.NaN);
        }
        return series.points().size() == 1
                ? new SeriesTrend(fit, Verdict.ADDED, Double.NaN)
                : detector.judgeSeries(fit);
    }
}
