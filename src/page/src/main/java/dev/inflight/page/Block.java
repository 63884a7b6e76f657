package dev.inflight.page;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** An element of a document. All strings but a picture's are plain text, which each format escapes. */
public sealed interface Block {
    /** Why something is highlighted. Its text must say so too, since the terminal output has no colour or weight. */
    enum Tone {
        GOOD,
        DOUBTFUL,
        BAD
    }

    /**
     * A title.
     *
     * @param level 2 for a section, 3 for a subsection, 4 for a part of that
     */
    record Heading(int level, String text) implements Block {}

    record Paragraph(String text) implements Block {}

    /** A highlighted paragraph. */
    record Callout(Tone tone, String text) implements Block {}

    record Bullets(List<String> items) implements Block {}

    /** Source code or commands. On a narrow page, a line wraps before a chained method call. */
    record Code(List<String> lines) implements Block {
        public Code(String line) {
            this(List.of(line));
        }
    }

    /** Links to the sections that follow it. Shown in HTML only. */
    record Contents() implements Block {}

    /**
     * A table. Under a header of several cells, a row of one cell is the title of the rows that follow it.
     *
     * @param tones the highlighted rows, by index
     * @param links the anchor that a row's first cell points to, by row index; in HTML only
     * @param rowAnchors the anchor names of rows, by index; in HTML only
     */
    record Table(
            List<String> header,
            List<List<String>> rows,
            Map<Integer, Tone> tones,
            Map<Integer, String> links,
            Map<Integer, String> rowAnchors)
            implements Block {
        private static final Pattern NUMBER = Pattern.compile("[-+±]?\\d.{0,23}|");

        public Table(List<String> header, List<List<String>> rows) {
            this(header, rows, Map.of(), Map.of(), Map.of());
        }

        boolean isTitle(List<String> row) {
            return row.size() == 1 && header.size() > 1;
        }

        /** The indexes of the columns to show, which are those with a non-empty cell. */
        List<Integer> getVisibleColumns() {
            return IntStream.range(0, header.size())
                    .filter(column -> rows.stream()
                            .anyMatch(row -> !isTitle(row) && !row.get(column).isEmpty()))
                    .boxed()
                    .toList();
        }

        /** For each column, whether it contains only numbers. */
        List<Boolean> getNumericFlags() {
            return IntStream.range(0, header.size())
                    .mapToObj(column -> column > 0
                            && rows.stream()
                                    .allMatch(row -> isTitle(row)
                                            || NUMBER.matcher(row.get(column)).matches()))
                    .toList();
        }
    }

    /**
     * A table whose rows are drawn as bars in HTML: the first cell is the label and the second the value. The others
     * become notes beside the bar.
     *
     * @param mark the value at which to draw the line for the ideal, or NaN
     * @param emphasis a sentence on why some bars are emphasized, or empty
     * @param higherIsBetter whether the longest bar is the best one, which is never truncated
     */
    record Bars(List<Column> columns, List<Bar> bars, double mark, String emphasis, boolean higherIsBetter)
            implements Block {
        public List<String> header() {
            return columns.stream().map(Column::heading).toList();
        }

        public Table table() {
            List<List<String>> rows = new ArrayList<>();
            for (int index = 0; index < bars.size(); index++) {
                if (startsGroup(index)) {
                    rows.add(List.of(bars.get(index).group()));
                }
                rows.add(bars.get(index).cells());
            }
            return new Table(header(), rows);
        }

        boolean startsGroup(int index) {
            return !bars.get(index)
                    .group()
                    .equals(index == 0 ? "" : bars.get(index - 1).group());
        }
    }

    /**
     * A column of {@link Bars}.
     *
     * @param phrase the format of a cell that is shown without its heading, with {@code {}} for the cell
     */
    record Column(String heading, String phrase) {
        /** For cells that need no heading. */
        public Column(String heading) {
            this(heading, "{}");
        }

        String formatCell(String cell) {
            return phrase.replace("{}", cell);
        }
    }

    /**
     * One row of a chart.
     *
     * @param margin half the width of the 95% interval, or NaN
     * @param group the title that it shares with adjacent bars, or empty
     * @param link the anchor that its label points to, or empty
     */
    record Bar(List<String> cells, double value, double margin, boolean emphasized, String group, String link) {
        public Bar(List<String> cells, double value, double margin, boolean emphasized) {
            this(cells, value, margin, emphasized, "", "");
        }
    }

    /** A numbered vertical line in {@link Lines}, whose label is listed below the chart. */
    record Marker(double x, String label) {}

    /**
     * A line chart with a legend. Shown in HTML only. Points that an axis cannot plot, such as NaN, are omitted.
     *
     * @param lines each line's y by x, in the legend's order
     * @param anchor the name by which links point to the chart, or empty
     */
    record Lines(
            String title,
            Axis x,
            Axis y,
            Map<String, NavigableMap<Double, Double>> lines,
            List<Marker> markers,
            String anchor)
            implements Block {
        public Lines(String title, Axis x, Axis y, Map<String, NavigableMap<Double, Double>> lines) {
            this(title, x, y, lines, List.of(), "");
        }
    }

    /** Shown in HTML only. The SVG is not escaped, so it must come from an escaping {@link Templates template}. */
    record Picture(String svg) implements Block {}

    /** Collapsed in HTML and Markdown. The terminal shows the summary alone. */
    record Details(String summary, List<Block> blocks) implements Block {}
}
