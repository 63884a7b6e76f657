package dev.inflight.gate.cli;

import dev.inflight.gate.Gate;
import dev.inflight.result.RunRecord;
import dev.inflight.trend.History;
import dev.inflight.trend.Trend;
import dev.inflight.trend.TrendView;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "trend",
        description = "Finds steps and drift in a history of JMH results, and fails on new ones.")
final class TrendCommand extends Command {
    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description =
                    "JMH JSON files, oldest first, or github-action-benchmark's data.js. A directory is one result in shards.")
    List<Path> inputs;

    @Option(names = "--window", paramLabel = "N", description = "Fail on a step in the last N results (5).")
    int window = Trend.DEFAULT_WINDOW;

    @Mixin
    GateOptions gateOptions = new GateOptions();

    @Mixin
    OutputOptions outputOptions = new OutputOptions();

    @Option(names = "-o", paramLabel = "FILE.html", description = "Also write a page with a chart for each row.")
    @Nullable
    Path page;

    @Override
    protected int run(PrintWriter out, PrintWriter err) throws IOException {
        // The glob history/*.json also matches the run records.
        List<Path> results =
                inputs.stream().filter(input -> !RunRecord.isRecordFile(input)).toList();
        checkRange("--window", window, History.MAX_RESULT_COUNT);
        Gate gate = gateOptions.createGate(false);
        Trend trend = Trend.analyze(History.read(results, gate.metrics()), gate, window);
        TrendView view = new TrendView(trend);
        if (page != null) {
            writePage(page, view.toHtml(), results);
            err.println("Wrote " + page);
        }
        outputOptions.printView(view, out);
        return trend.getExitCode();
    }
}
