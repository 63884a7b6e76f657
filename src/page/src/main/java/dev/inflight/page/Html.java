package dev.inflight.page;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A document as one HTML page that needs no network and no script. */
public final class Html {
    private static final Pattern BEFORE_CHAINED_CALL = Pattern.compile("(?<=\\))(?=\\.)");

    /** The template has one section per block type, and each view has the key of one section. */
    private final List<Map<String, ?>> views = new ArrayList<>();

    /** The entries of the latest table of contents; each later section is appended. */
    private List<Map<String, ?>> contents = new ArrayList<>();

    private int headingCount;

    private Html() {}

    public static String render(String title, List<Block> blocks) {
        Html page = new Html();
        blocks.forEach(page::addBlock);
        return Templates.fill(Html.class, "page.html", Map.of("title", title, "blocks", page.views));
    }

    /** The element id of an anchor, which is also a valid URL fragment; empty for an empty {@code name}. */
    static String getAnchorId(String name) {
        return name.isEmpty() ? "" : "to-" + URLEncoder.encode(name, StandardCharsets.UTF_8);
    }

    static String getCssClass(Block.@Nullable Tone tone) {
        return tone == null ? "" : tone.name().toLowerCase(Locale.ROOT);
    }

    private void addBlock(Block block) {
        switch (block) {
            case Block.Details details -> {
                addView("open", details);
                details.blocks().forEach(this::addBlock);
                addView("close", true);
            }
            case Block.Heading(int level, String text) -> {
                Map<String, ?> view = Map.of("level", level, "text", text, "id", ++headingCount);
                addView("heading", view);
                if (level == 2) {
                    contents.add(view);
                }
            }
            case Block.Contents _ -> {
                contents = new ArrayList<>();
                addView("contents", Map.of("sections", contents));
            }
            case Block.Callout callout ->
                addView("callout", Map.of("tone", getCssClass(callout.tone()), "text", callout.text()));
            case Block.Code code -> addView("code", Map.of("lines", splitChainedCalls(code)));
            case Block.Table table -> addView("table", HtmlTable.createView(table));
            case Block.Bars bars -> addView("barChart", BarChart.createView(bars));
            case Block.Lines lines -> LineChart.createView(lines).ifPresent(view -> addView("lineChart", view));
            case Block.Paragraph paragraph -> addView("paragraph", paragraph);
            case Block.Bullets bullets -> addView("bullets", bullets);
            case Block.Picture picture -> addView("picture", picture);
        }
    }

    private void addView(String section, Object view) {
        views.add(Map.of(section, view));
    }

    private static List<?> splitChainedCalls(Block.Code code) {
        return code.lines().stream()
                .map(line -> Map.of("segments", List.of(BEFORE_CHAINED_CALL.split(line, -1))))
                .toList();
    }
}
