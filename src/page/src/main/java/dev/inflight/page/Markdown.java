package dev.inflight.page;

import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A document in GitHub's Markdown. */
public final class Markdown {
    private static final Pattern MARKUP = Pattern.compile("[\\\\`*_\\[\\]|~$#]");

    private Markdown() {}

    public static String render(List<Block> blocks) {
        return blocks.stream()
                .map(Markdown::renderBlock)
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n"));
    }

    private static String renderBlock(Block block) {
        return switch (block) {
            case Block.Heading heading -> "#".repeat(heading.level()) + " " + escapeMarkdown(heading.text()) + "\n";
            case Block.Paragraph paragraph -> escapeMarkdown(paragraph.text()) + "\n";
            case Block.Callout callout -> renderBold(callout.text()) + "\n";
            case Block.Bullets bullets ->
                Text.renderLines(
                        "- ",
                        bullets.items().stream().map(Markdown::escapeMarkdown).toList());
            // Indented, because the text could close a fence.
            case Block.Code code -> Text.renderLines("    ", code.lines());
            case Block.Table table -> renderTable(table);
            case Block.Bars bars -> renderTable(bars.table());
            case Block.Details details ->
                "<details><summary>" + escapeHtml(Text.toSingleLine(details.summary())) + "</summary>\n\n"
                        + render(details.blocks()) + "\n</details>\n";
            case Block.Contents _, Block.Lines _, Block.Picture _ -> "";
        };
    }

    private static String renderTable(Block.Table table) {
        List<Integer> columns = table.getVisibleColumns();
        List<Boolean> numeric = table.getNumericFlags();
        StringBuilder text = new StringBuilder()
                .append(renderRow(
                        columns, column -> escapeMarkdown(table.header().get(column))))
                .append(renderRow(columns, column -> numeric.get(column) ? "---:" : "---"));
        for (int index = 0; index < table.rows().size(); index++) {
            List<String> row = table.rows().get(index);
            if (table.isTitle(row)) {
                text.append(renderRow(columns, column -> column.equals(columns.get(0)) ? renderBold(row.get(0)) : ""));
            } else {
                boolean bad = table.tones().get(index) == Block.Tone.BAD;
                text.append(renderRow(
                        columns, column -> bad ? renderBold(row.get(column)) : escapeMarkdown(row.get(column))));
            }
        }
        return text.toString();
    }

    private static String renderRow(List<Integer> columns, Function<Integer, String> cell) {
        return columns.stream().map(cell).collect(Collectors.joining(" | ", "| ", " |\n"));
    }

    private static String renderBold(String text) {
        return text.isBlank() ? "" : "**" + escapeMarkdown(text).strip() + "**";
    }

    private static String escapeMarkdown(String text) {
        return escapeHtml(MARKUP.matcher(Text.toSingleLine(text)).replaceAll("\\\\$0"));
    }

    private static String escapeHtml(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
