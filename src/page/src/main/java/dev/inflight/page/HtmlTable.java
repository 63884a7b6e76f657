package dev.inflight.page;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lays out {@link Block.Table} for HTML. */
record HtmlTable(Block.Table table, List<Integer> columns, List<Boolean> numeric) {
    /** From this many columns, a table is shown as cards on a tablet too. */
    private static final int MANY_COLUMNS = 6;
    /** So is a table whose header, wrapped at every space, has more characters than this. */
    private static final int MAX_HEADER_WIDTH = 50;

    private static final int HEADER_ROW = -1;

    private record CellView(String text, String name, boolean numeric, String link) {}

    private record RowView(String id, String tone, String group, List<CellView> cells) {}

    static Map<String, ?> createView(Block.Table table) {
        return new HtmlTable(table, table.getVisibleColumns(), table.getNumericFlags()).createView();
    }

    private Map<String, ?> createView() {
        return Map.of(
                "wide",
                columns.size() > 2,
                "pairs",
                columns.size() == 2 && !numeric.get(columns.get(1)),
                "many",
                columns.size() >= MANY_COLUMNS || getMinHeaderWidth() > MAX_HEADER_WIDTH,
                "columns",
                columns.size(),
                "header",
                createCells(table.header(), HEADER_ROW),
                "rows",
                IntStream.range(0, table.rows().size())
                        .mapToObj(this::createRow)
                        .toList());
    }

    private RowView createRow(int rowIndex) {
        List<String> row = table.rows().get(rowIndex);
        return new RowView(
                Html.getAnchorId(table.rowAnchors().getOrDefault(rowIndex, "")),
                Html.getCssClass(table.tones().get(rowIndex)),
                table.isTitle(row) ? row.getFirst() : "",
                table.isTitle(row) ? List.of() : createCells(row, rowIndex));
    }

    private List<CellView> createCells(List<String> row, int rowIndex) {
        return columns.stream()
                .map(column -> new CellView(
                        row.get(column),
                        table.header().get(column),
                        numeric.get(column),
                        column == 0 ? Html.getAnchorId(table.links().getOrDefault(rowIndex, "")) : ""))
                .toList();
    }

    private int getMinHeaderWidth() {
        return table.header().stream()
                .mapToInt(heading -> Arrays.stream(heading.split(" ", -1))
                        .mapToInt(String::length)
                        .max()
                        .orElse(0))
                .sum();
    }
}
