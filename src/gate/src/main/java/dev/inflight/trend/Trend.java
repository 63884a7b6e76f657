package dev.inflight.trend;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Threshold;
import dev.inflight.gate.VarianceEstimate;
import dev.inflight.gate.Verdict;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The analysis of a {@link History}. */
public final class Trend {
    private static final Comparator<SeriesTrend> WORST_FIRST =
            Comparator.comparing(SeriesTrend::verdict).thenComparing(SeriesTrend::getRatio, Comparator.reverseOrder());

    private final History history;
    private final Threshold threshold;
    private final List<SeriesTrend> rows;
    private final SeriesTrend geometricMean;

    private Trend(History history, Threshold threshold, List<SeriesTrend> rows, SeriesTrend geometricMean) {
        this.history = history;
        this.threshold = threshold;
        this.rows = rows;
        this.geometricMean = geometricMean;
    }

    /**
     * Analyses every series, and the geometric mean of the rows that the latest result has.
     *
     * @throws IllegalArgumentException if no row of the latest result is in an earlier one
     */
    public static Trend analyze(History history, Threshold threshold) {
        int runCount = history.getRuns().size();
        List<Series> allSeries = history.createSeries();
        List<Series> currentRows = allSeries.stream()
                .filter(series -> series.metric().equals(MetricSpec.PRIMARY))
                .filter(series ->
                        series.points().size() > 1 && series.points().getLast().runIndex() == runCount - 1)
                .toList();
        if (currentRows.isEmpty()) {
            throw new IllegalArgumentException("nothing matches: "
                    + history.getRuns().getLast().file() + " has no row in common with an earlier result"
                    + history.getLatestProblems().stream()
                            .findFirst()
                            .map(problem -> "; " + problem)
                            .orElse(""));
        }
        ChangeDetector detector = new ChangeDetector(threshold, allSeries.size(), runCount - 1);
        List<VarianceEstimate> noises = allSeries.parallelStream()
                .map(series -> RunNoise.estimateVariance(series.points(), detector.getMinDeviation(series)))
                .toList();
        VarianceEstimate prior = VarianceEstimate.fitPrior(IntStream.range(0, allSeries.size())
                .filter(index -> isScore(allSeries.get(index)))
                .mapToObj(noises::get)
                .toList());
        List<SeriesTrend> rows = IntStream.range(0, allSeries.size())
                .parallel()
                .mapToObj(index -> detector.analyzeSeries(
                        allSeries.get(index),
                        noises.get(index)
                                .shrinkTowards(isScore(allSeries.get(index)) ? prior : VarianceEstimate.UNKNOWN)))
                .sorted(WORST_FIRST)
                .toList();

        Series suite = SuiteIndex.computeSeries(currentRows, runCount);
        VarianceEstimate suiteNoise = RunNoise.estimateVariance(suite.points(), detector.getMinDeviation(suite));
        SeriesTrend geometricMean = detector.analyzeSeries(suite, suiteNoise);
        return new Trend(history, threshold, rows, geometricMean);
    }

    public int getExitCode() {
        boolean regressed = geometricMean.verdict() == Verdict.REGRESSION
                || rows.stream().anyMatch(row -> row.verdict() == Verdict.REGRESSION);
        return regressed ? Comparison.FAILED : Comparison.PASSED;
    }

    History getHistory() {
        return history;
    }

    Threshold getThreshold() {
        return threshold;
    }

    /** Worst first. */
    List<SeriesTrend> getRows() {
        return rows;
    }

    SeriesTrend getGeometricMean() {
        return geometricMean;
    }

    private static boolean isScore(Series series) {
        return series.metric().kind() == MetricSpec.Kind.SCORE;
    }
}
