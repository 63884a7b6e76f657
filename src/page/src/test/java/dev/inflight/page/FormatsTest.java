package dev.inflight.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class FormatsTest {
    private static final Block.Table TABLE = new Block.Table(
            List.of("name", "time"),
            List.of(List.of("Slow ones"), List.of("a", "10"), List.of("bb", "2")),
            Map.of(1, Block.Tone.BAD),
            Map.of(),
            Map.of());

    @Test
    void detailsShowOnlyTheirSummaryInTheTerminal() {
        List<Block> details = List.of(new Block.Details("2 <unchanged>", List.of(new Block.Paragraph("inside"))));

        assertThat(Text.render(details)).isEqualTo("2 <unchanged>\n");
        assertThat(Markdown.render(details))
                .isEqualTo("<details><summary>2 &lt;unchanged&gt;</summary>\n\ninside\n\n</details>\n");
        assertThat(Html.render("", details))
                .containsSubsequence("<details>", "2 &lt;unchanged&gt;", "inside", "</details>");
    }

    @Test
    void rowsHaveTitlesAndHighlights() {
        assertThat(Text.render(List.of(TABLE)))
                .isEqualTo("    name  time\n  Slow ones\n    a       10\n    bb       2\n");
        assertThat(Markdown.render(List.of(TABLE))).contains("| **Slow ones** |  |\n| **a** | **10** |\n| bb | 2 |");
        assertThat(Html.render("", List.of(TABLE))).containsOnlyOnce("<tr class=\"bad\">");
    }

    @Test
    void contentsLinkToTheSectionsAfterThem() {
        String page = Html.render(
                "",
                List.of(
                        new Block.Heading(2, "Before"),
                        new Block.Contents(),
                        new Block.Heading(2, "After"),
                        new Block.Heading(3, "Part")));

        assertThat(page).containsOnlyOnce("href").contains("<a href=\"#part2\">After</a>", "id=\"part2\">After");
    }

    @Test
    void cellsAndBarsLinkToAnchorsOfChartsAndRows() {
        List<Block> blocks = List.of(
                new Block.Lines(
                        "t",
                        new Axis("x", Axis.Scale.LINEAR, List.of()),
                        new Axis("y", Axis.Scale.LINEAR, List.of()),
                        Map.of("line", new TreeMap<>(Map.of(1.0, 1.0))),
                        List.of(),
                        "x \"y\""),
                new Block.Table(TABLE.header(), TABLE.rows(), TABLE.tones(), Map.of(1, "x \"y\""), Map.of(2, "row")),
                createBars(List.of(new Block.Bar(List.of("label", "1"), 1, Double.NaN, false, "", "row"))));

        assertThat(Html.render("", blocks))
                .containsSubsequence(
                        "<figure class=\"lines\" id=\"to-x+%22y%22\">",
                        "<a href=\"#to-x+%22y%22\">a</a>", "<tr id=\"to-row\">", "<a href=\"#to-row\">label</a>")
                .containsOnlyOnce("<tr id=");
        assertThat(Text.render(blocks.subList(0, 2))).isEqualTo(Text.render(List.of(TABLE)));
        assertThat(Markdown.render(blocks.subList(0, 2))).isEqualTo(Markdown.render(List.of(TABLE)));
    }

    @Test
    void codeIsEscapedAndWrapsBeforeChainedCalls() {
        List<Block> code = List.of(new Block.Code("Strategy.pool(8).<T>map(inputs)"));

        assertThat(Html.render("", code)).contains("<pre>Strategy.pool(8)<wbr>.&lt;T&gt;map(inputs)\n</pre>");
        assertThat(Markdown.render(code)).isEqualTo("    Strategy.pool(8).<T>map(inputs)\n");
    }

    @Test
    void aBarIsTruncatedOnlyIfOthersWouldBeTooShort() {
        assertThat(renderBars(Double.NaN, 110, 111, 118, 362)).doesNotContain("bar cut");
        assertThat(renderBars(Double.NaN, 110, 362, 433, 1935)).containsOnlyOnce("bar cut");
    }

    @Test
    void aWhiskerThatLeavesTheChartHasNoCapThere() {
        assertThat(renderBars(4, 2, 50, 100)).containsSubsequence("interval below\"", "interval\"", "interval\"");
        assertThat(renderBars(20, 50, 100)).containsSubsequence("interval\"", "interval beyond\"");
    }

    private static String renderBars(double margin, double... values) {
        List<Block.Bar> bars = DoubleStream.of(values)
                .mapToObj(value -> new Block.Bar(List.of("a", "b"), value, margin, false))
                .toList();
        return Html.render("", List.of(createBars(bars)));
    }

    private static Block createBars(List<Block.Bar> bars) {
        return new Block.Bars(List.of(new Block.Column("name"), new Block.Column("time")), bars, Double.NaN, "", false);
    }
}
