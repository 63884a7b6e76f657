package dev.inflight.rank;

import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Rows as bars in one unit, and a table of the members of those that are a {@code @Group}. */
final class ScoreBars {
    /** What a ranking adds to a bar. */
    record Annotation(String ratio, String note, boolean emphasized) {
        static final Annotation NONE = new Annotation("", "", false);
    }

    private ScoreBars() {}

    /** In the order of {@code rows}. */
    static List<Block> createBlocks(
            List<Row> rows, Function<Row, String> getLabel, Function<Row, Annotation> getAnnotation) {
        ScoreUnit unit = ScoreUnit.chooseUnit(rows);
        List<Block.Column> columns = List.of(
                new Block.Column("benchmark"),
                new Block.Column(unit.describeDirection()),
                new Block.Column("±", "± {}"),
                new Block.Column("time over top row", "{} the time of the top row"),
                new Block.Column("B/op", "{} B/op"),
                new Block.Column(""));
        List<Block.Bar> bars = rows.stream()
                .map(row -> createBar(row, getLabel.apply(row), unit, getAnnotation.apply(row)))
                .toList();
        Block chart = new Block.Bars(columns, bars, Double.NaN, "", unit.isThroughput());
        List<List<String>> members = new ArrayList<>();
        for (Row row : rows) {
            row.getMembers()
                    .forEach((name, metric) ->
                            members.add(List.of(getLabel.apply(row) + ": " + name, formatScore(metric, unit))));
        }
        return members.isEmpty()
                ? List.of(chart)
                : List.of(chart, new Block.Table(List.of("group: member", unit.name()), members));
    }

    private static Block.Bar createBar(Row row, String label, ScoreUnit unit, Annotation annotation) {
        double score = unit.convertScore(row.primary());
        double margin = row.defect() == null ? getMargin(row.primary(), unit) : Double.NaN;
        List<String> cells = List.of(
                label,
                Numbers.formatFigure(score) + " " + unit.name(),
                formatMargin(margin),
                annotation.ratio(),
                row.findMetric(Row.BYTES)
                        .map(bytes -> Numbers.formatInteger(bytes.score()))
                        .orElse(""),
                Objects.requireNonNullElse(row.defect(), annotation.note()));
        return new Block.Bar(cells, Double.isFinite(score) ? score : 0, margin, annotation.emphasized());
    }

    /** The score and its 95% margin, without a unit. */
    static String formatScore(Metric metric, ScoreUnit unit) {
        String margin = formatMargin(getMargin(metric, unit));
        return Numbers.formatFigure(unit.convertScore(metric)) + (margin.isEmpty() ? "" : " ± " + margin);
    }

    private static double getMargin(Metric metric, ScoreUnit unit) {
        return unit.convertScore(metric) * metric.getMargin() / metric.score();
    }

    private static String formatMargin(double margin) {
        return Double.isFinite(margin) ? Numbers.formatFigure(margin) : "";
    }
}
