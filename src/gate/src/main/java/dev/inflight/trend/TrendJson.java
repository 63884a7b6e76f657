package dev.inflight.trend;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.inflight.gate.RowJson;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The output of {@code trend --format json}. Each {@code index} refers to {@code results}. */
record TrendJson(
        int exitCode,
        double thresholdPercent,
        List<String> warnings,
        List<History.Run> results,
        SeriesJson geometricMean,
        List<RowTrendJson> rows) {
    record RowTrendJson(
            @JsonUnwrapped RowJson row, @JsonUnwrapped SeriesJson series) {}

    record SeriesJson(
            String verdict,
            @Nullable Double ratio,
            double firstScore,
            double latestScore,
            String unit,
            List<PointJson> changePoints,
            List<DriftJson> drifts,
            List<PointJson> outliers) {}

    record PointJson(int index, String commit, double ratio) {}

    record DriftJson(
            int fromIndex, String fromCommit, int toIndex, String toCommit, double ratio, double ratioPerResult) {}

    static TrendJson create(Trend trend) {
        List<History.Run> runs = trend.getHistory().getRuns();
        return new TrendJson(
                trend.getExitCode(),
                trend.getThreshold().percent(),
                trend.getHistory().getWarnings(),
                runs,
                createSeries(trend.getGeometricMean(), runs),
                trend.getRows().stream()
                        .map(row -> new RowTrendJson(
                                RowJson.create(row.series().key(), row.series().metric()), createSeries(row, runs)))
                        .toList());
    }

    private static SeriesJson createSeries(SeriesTrend trend, List<History.Run> runs) {
        List<PointJson> changePoints = new ArrayList<>();
        List<DriftJson> drifts = new ArrayList<>();
        List<PointJson> outliers = new ArrayList<>();
        for (Change change : trend.changes()) {
            String commit = runs.get(change.runIndex()).commit();
            switch (change) {
                case Change.Step(int index, double ratio) -> changePoints.add(new PointJson(index, commit, ratio));
                case Change.Outlier(int index, double ratio) -> outliers.add(new PointJson(index, commit, ratio));
                case Change.Drift drift ->
                    drifts.add(new DriftJson(
                            drift.runIndex(),
                            commit,
                            drift.lastRunIndex(),
                            runs.get(drift.lastRunIndex()).commit(),
                            drift.ratio(),
                            drift.getRatioPerResult()));
            }
        }
        return new SeriesJson(
                trend.verdict().getId(),
                RowJson.toJsonNumber(trend.getRatio()),
                trend.series().scale().toScore(trend.getFirstLogCost()),
                trend.series().scale().toScore(trend.getLatestLogCost()),
                trend.series().scale().unit(),
                changePoints,
                drifts,
                outliers);
    }
}
