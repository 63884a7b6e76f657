package dev.inflight.rank;

import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Two or more rows with one workload, fastest first, and whether the first is a proven winner. */
final class Ranking {
    private final List<Row> rows;
    private final Function<Row, String> getLabel;
    private final Row best;
    /** The rows that {@code best} is not proven to beat, fastest first. */
    private final List<Row> unprovenRows;

    Ranking(List<Row> contenders, Function<Row, String> getLabel) {
        this.getLabel = getLabel;
        rows = contenders.stream()
                .sorted(Comparator.comparing((Row row) -> row.defect() != null)
                        .thenComparingDouble(row -> row.primary().getNanosPerOp()))
                .toList();
        best = rows.getFirst();
        unprovenRows = rows.stream().skip(1).filter(row -> !isProvenSlower(row)).toList();
    }

    List<Block> createBlocks() {
        List<Block> blocks = new ArrayList<>();
        if (best.defect() == null) {
            blocks.add(new Block.Paragraph(describeResult()));
        }
        blocks.addAll(ScoreBars.createBlocks(rows, getLabel, this::annotateRow));
        return blocks;
    }

    private boolean isProvenSlower(Row row) {
        return isTestable(row) && WelchTest.isFaster(best, row);
    }

    private boolean isTestable(Row row) {
        return row.defect() == null
                && Double.isFinite(best.primary().getMargin() + row.primary().getMargin());
    }

    private ScoreBars.Annotation annotateRow(Row row) {
        if (row.key().equals(best.key())) {
            return new ScoreBars.Annotation("", unprovenRows.isEmpty() ? "fastest" : "", unprovenRows.isEmpty());
        }
        return new ScoreBars.Annotation(
                row.defect() == null ? formatRatio(row) : "",
                isTestable(row) && !isProvenSlower(row) ? "not proven slower" : "",
                false);
    }

    private String describeResult() {
        String winner = getLabel.apply(best);
        Row second = rows.get(1);
        String gap = second.defect() != null
                ? ""
                : "; the next, " + getLabel.apply(second) + ", takes " + formatRatio(second) + " its time";
        if (unprovenRows.isEmpty()) {
            return winner + " is fastest" + gap + ".";
        }
        return winner + " has the best score" + gap + ". It is not proven faster than "
                + getLabel.apply(unprovenRows.getFirst()) + "; more forks (-f) may decide.";
    }

    private String formatRatio(Row row) {
        return Numbers.formatFactor(
                row.primary().getNanosPerOp() / best.primary().getNanosPerOp());
    }
}
