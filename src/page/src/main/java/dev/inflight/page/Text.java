package dev.inflight.page;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A document for the terminal. */
public final class Text {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u2028\\u2029]");
    /** One long cell should not push every other row's columns off the screen. */
    private static final int MAX_COLUMN_WIDTH = 120;

    private Text() {}

    public static String render(List<Block> blocks) {
        return blocks.stream()
                .map(Text::renderBlock)
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    /** Without control characters, which could rewrite a terminal or break out of a line. */
    public static String toSingleLine(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    /** Breaks {@code line} at spaces. Only a single word can exceed {@code maxLength}. */
    public static List<String> wrapLine(String line, int maxLength) {
        return List.of(
                line.replaceAll("(.{1," + maxLength + "}|\\S+)(?: +|$)", "$1\n").split("\n"));
    }

    private static String renderBlock(Block block) {
        return switch (block) {
            case Block.Heading heading -> toSingleLine(heading.text()) + "\n";
            case Block.Paragraph paragraph -> toSingleLine(paragraph.text()) + "\n";
            case Block.Callout callout -> toSingleLine(callout.text()) + "\n";
            case Block.Bullets bullets -> renderLines("- ", bullets.items());
            case Block.Code code -> renderLines("  ", code.lines());
            case Block.Table table -> renderTable(table);
            case Block.Bars bars -> renderTable(bars.table());
            case Block.Details details -> toSingleLine(details.summary()) + "\n";
            case Block.Contents _, Block.Lines _, Block.Picture _ -> "";
        };
    }

    static String renderLines(String prefix, List<String> lines) {
        return lines.stream().map(line -> prefix + toSingleLine(line) + "\n").collect(Collectors.joining());
    }

    private static String renderTable(Block.Table table) {
        List<List<String>> lines = new ArrayList<>(List.of(table.header()));
        lines.addAll(table.rows());
        List<Integer> columns = table.getVisibleColumns();
        List<Boolean> numeric = table.getNumericFlags();
        int[] widths = IntStream.range(0, numeric.size())
                .map(column -> lines.stream()
                        .filter(line -> !table.isTitle(line))
                        .mapToInt(line ->
                                Math.min(MAX_COLUMN_WIDTH, line.get(column).length()))
                        .max()
                        .orElse(0))
                .toArray();
        String indent = lines.stream().anyMatch(table::isTitle) ? "    " : "  ";
        StringBuilder text = new StringBuilder();
        for (List<String> line : lines) {
            String cells = table.isTitle(line)
                    ? "  " + toSingleLine(line.get(0))
                    : columns.stream()
                            .map(column -> padCell(toSingleLine(line.get(column)), widths[column], numeric.get(column)))
                            .collect(Collectors.joining("  ", indent, ""));
            text.append(cells.stripTrailing()).append('\n');
        }
        return text.toString();
    }

    private static String padCell(String cell, int width, boolean alignRight) {
        String padding = " ".repeat(Math.max(0, width - cell.length()));
        return alignRight ? padding + cell : cell + padding;
    }
}
