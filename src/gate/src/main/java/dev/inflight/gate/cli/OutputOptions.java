package dev.inflight.gate.cli;

import dev.inflight.gate.VerdictView;
import dev.inflight.page.Markdown;
import dev.inflight.page.Text;
import java.io.PrintWriter;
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

    void printView(VerdictView view, PrintWriter out) {
        out.print(
                switch (format) {
                    case TEXT -> Text.render(all ? view.createExpandedBlocks() : view.toBlocks(Integer.MAX_VALUE));
                    case MARKDOWN ->
                        Markdown.render(all ? view.createExpandedBlocks() : view.toBlocks(MARKDOWN_ROW_LIMIT));
                    case JSON -> view.toJson();
                });
    }
}
