package dev.inflight.gate.cli;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.ComparisonView;
import dev.inflight.page.Block;
import dev.inflight.page.Html;
import dev.inflight.rank.Rankings;
import dev.inflight.result.JmhResults;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The {@code report} command. The benchmarks jar supplies a renderer that knows its own suite. */
@CommandLine.Command(name = "report", description = "Writes one HTML page that needs no network.")
public final class JmhReportCommand extends Command {
    @Parameters(paramLabel = "RESULTS", description = "A JMH JSON file, or a directory of them.")
    Path input;

    @Option(names = "--baseline", paramLabel = "BASE", description = "Show compare's verdicts against this result.")
    @Nullable
    Path baseline;

    @Mixin
    GateOptions.ForComparison gateOptions = new GateOptions.ForComparison();

    @Option(
            names = "--competitors",
            paramLabel = "PARAMETER|method",
            description = "What to rank where several methods share a parameter of names.")
    String competitors = "";

    @Option(names = "-o", paramLabel = "FILE.html", required = true, description = "The page to write.")
    Path page = Path.of("");

    @Spec
    CommandSpec spec;

    private final BiFunction<JmhResults, @Nullable Comparison, String> htmlRenderer;

    JmhReportCommand() {
        this((results, comparison) -> renderGenericPage(results, comparison, ""));
    }

    /** The comparison that {@code htmlRenderer} receives is null without {@code --baseline}. */
    public JmhReportCommand(BiFunction<JmhResults, @Nullable Comparison, String> htmlRenderer) {
        this.htmlRenderer = htmlRenderer;
    }

    @Override
    protected int run(PrintWriter out, PrintWriter err) throws IOException {
        if (baseline == null) {
            rejectGateOptions();
        }
        JmhResults results = JmhResults.read(input);
        Comparison comparison =
                baseline == null ? null : gateOptions.createGate().compare(JmhResults.read(baseline), results);
        String html = competitors.isEmpty()
                ? htmlRenderer.apply(results, comparison)
                : renderGenericPage(results, comparison, competitors);
        writePage(page, html, baseline == null ? List.of(input) : List.of(input, baseline));
        out.println("Wrote " + page);
        return 0;
    }

    /** Returns a mutable list of what a page starts with: the verdicts, and why the run is incomplete. */
    public static List<Block> createOpening(JmhResults results, @Nullable Comparison comparison) {
        List<Block> blocks = new ArrayList<>();
        if (comparison != null) {
            blocks.addAll(new ComparisonView(comparison, ComparisonView.DEFAULT_JAR).toBlocks(Integer.MAX_VALUE));
            blocks.add(new Block.Paragraph("The rest of this page shows NEW alone."));
        }
        results.describeGaps().forEach(gap -> blocks.add(new Block.Callout(Block.Tone.BAD, "Incomplete run: " + gap)));
        return blocks;
    }

    /** Renders the results of any JMH project. */
    private static String renderGenericPage(JmhResults results, @Nullable Comparison comparison, String competitors) {
        List<Block> blocks = createOpening(results, comparison);
        blocks.add(new Block.Contents());
        blocks.addAll(Rankings.of(results.rows(), competitors));
        blocks.add(new Block.Heading(2, "Environment"));
        blocks.add(Rankings.createEnvironmentBlock(results));
        return Html.render(comparison == null ? "JMH results" : "JMH results against a baseline", blocks);
    }

    private void rejectGateOptions() {
        for (OptionSpec option :
                Objects.requireNonNull(spec.mixins().get("gateOptions")).options()) {
            if (spec.commandLine().getParseResult().hasMatchedOption(option.longestName())) {
                throw new IllegalArgumentException(
                        option.longestName() + " needs --baseline BASE; without it, nothing is judged");
            }
        }
    }
}
