package dev.inflight.gate.cli;

import dev.inflight.page.Block;
import dev.inflight.page.Markdown;
import dev.inflight.page.Text;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** The options that select what a command prints. */
final class OutputOptions {
    /** Keeps a pull request's summary readable. */
    private static final int MARKDOWN_ROW_LIMIT = 200;

    enum Format {
        TEXT,
        MARKDOWN,
        JSON
    }

    @Option(names = "--format", paramLabel = "text|markdown|json", description = "The output format (text).")
    Format format = Format.TEXT;

    @Option(names = "--all", description = "List the unchanged rows too.")
    boolean all;

    /** The argument of {@code createCollapsed} is the row limit of a table. */
    String renderOutput(
            IntFunction<List<Block>> createCollapsed,
            Supplier<List<Block>> createExpanded,
            Supplier<String> createJson) {
        return switch (format) {
            case TEXT -> Text.render(all ? createExpanded.get() : createCollapsed.apply(Integer.MAX_VALUE));
            case MARKDOWN -> Markdown.render(all ? createExpanded.get() : createCollapsed.apply(MARKDOWN_ROW_LIMIT));
            case JSON -> createJson.get();
        };
    }
}
