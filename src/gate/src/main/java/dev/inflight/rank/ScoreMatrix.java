package dev.inflight.rank;

import dev.inflight.page.Block;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Tables of methods by the values of the parameters that they share, one for each size. */
final class ScoreMatrix {
    private ScoreMatrix() {}

    static List<Block> createBlocks(BenchmarkGroup group) {
        List<Block> blocks = new ArrayList<>();
        if (!group.isRankable()) {
            String parameter = group.getSharedParameters().getFirst();
            blocks.add(new Block.Paragraph("No winner is named, since either the methods or the values of a parameter"
                    + " could be the competitors. To rank them, give --competitors method or --competitors " + parameter
                    + "."));
        }
        Rankings.groupBy(group.getRows(), group::getMatrixTitle).forEach((title, rows) -> {
            ScoreUnit unit = ScoreUnit.chooseUnit(rows);
            String scale = unit.name() + "; " + unit.describeDirection();
            blocks.add(new Block.Heading(4, title.isEmpty() ? scale : title + " (" + scale + ")"));
            blocks.add(createTable(group, rows, unit));
        });
        return blocks;
    }

    private static Block createTable(BenchmarkGroup group, List<Row> rows, ScoreUnit unit) {
        List<String> header = new ArrayList<>(List.of("method"));
        header.addAll(Rankings.groupBy(rows, group::getMatrixColumn).keySet());
        List<List<String>> table = new ArrayList<>();
        Rankings.groupBy(rows, group::getMatrixRow).forEach((method, methodRows) -> {
            List<String> cells = new ArrayList<>(Collections.nCopies(header.size(), ""));
            cells.set(0, method);
            for (Row row : methodRows) {
                String cell = row.defect() == null ? ScoreBars.formatScore(row.primary(), unit) : row.defect();
                cells.set(header.indexOf(group.getMatrixColumn(row)), cell);
            }
            table.add(cells);
        });
        return new Block.Table(header, table);
    }
}
