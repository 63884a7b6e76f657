package dev.inflight.trend;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.inflight.gate.CostScale;
import dev.inflight.gate.RowJson;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The output of {@code trend --format json}. Each {@code index} refers to {@code results}. */
record TrendJson(
        int exitCode,
        double thresholdPercent,
        int window,
        List<String> warnings,
        List<History.Run> results,
        SeriesJson geometricMean,
        List<RowTrendJson> rows) {
    record RowTrendJson(
            @JsonUnwrapped RowJson row, @JsonUnwrapped SeriesJson series) {}

    /** {@code ratio} is the cost at {@code latestScore} over that at {@code baseScore}. */
    record SeriesJson(
            String verdict,
            @Nullable Double ratio,
            double firstScore,
            @Nullable Double baseScore,
            double latestScore,
            String unit,
            boolean bimodal,
            List<ChangeJson> changePoints,
            List<ChangeJson> drifts,
            List<ChangeJson> outliers) {}

    /** {@code index} and {@code commit} repeat the end of the range. */
    record ChangeJson(
            int index,
            String commit,
            int fromIndex,
            String fromCommit,
            int toIndex,
            String toCommit,
            double ratio,
            @Nullable Double ratioPerResult) {}

    static TrendJson create(Trend trend) {
        List<History.Run> runs = trend.getHistory().getRuns();
        return new TrendJson(
                trend.getExitCode(),
                trend.getDetector().threshold().percent(),
                trend.getDetector().window(),
                trend.getHistory().getWarnings(),
                runs,
                createSeries(trend.getGeometricMean(), runs),
                trend.getRows().stream()
                        .map(row -> new RowTrendJson(
                                RowJson.create(
                                        row.getSeries().key(), row.getSeries().metric()),
                                createSeries(row, runs)))
                        .toList());
    }

    private static SeriesJson createSeries(SeriesTrend trend, List<History.Run> runs) {
        CostScale scale = trend.getSeries().scale();
        return new SeriesJson(
                trend.verdict().getId(),
                RowJson.toJsonNumber(trend.getRatio()),
                scale.toScore(trend.fit().getFirstLogCost()),
                RowJson.toJsonNumber(scale.toScore(trend.baseLogCost())),
                scale.toScore(trend.fit().getLatestLogCost()),
                scale.unit(),
                trend.getSeries().getModeRatio() > 1,
                createChanges(trend, Change.Kind.STEP, runs),
                createChanges(trend, Change.Kind.DRIFT, runs),
                createChanges(trend, Change.Kind.OUTLIER, runs));
    }

    private static List<ChangeJson> createChanges(SeriesTrend trend, Change.Kind kind, List<History.Run> runs) {
        return trend.fit().getChanges(kind).stream()
                .map(change -> new ChangeJson(
                        change.lastRun(),
                        runs.get(change.lastRun()).commit(),
                        change.firstRun(),
                        runs.get(change.firstRun()).commit(),
                        change.lastRun(),
                        runs.get(change.lastRun()).commit(),
                        change.ratio(),
                        kind == Change.Kind.DRIFT ? change.getRatioPerResult() : null))
                .toList();
    }
}
