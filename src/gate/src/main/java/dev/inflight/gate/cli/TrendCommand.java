package dev.inflight.gate.cli;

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

@CommandLine.Command(name = "trend", description = "Finds change points and gradual drift in a series of JMH results.")
final class TrendCommand extends Command {
    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description = "JMH JSON files, oldest first. A directory is one result in shards.")
    List<Path> inputs;

    @Mixin
    MetricOptions metricOptions = new MetricOptions();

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
        Trend trend = Trend.analyze(History.read(results, metricOptions.getMetrics()), metricOptions.getThreshold());
        TrendView view = new TrendView(trend);
        if (page != null) {
            PageFiles.writePage(page, view.toHtml(), results);
            err.println("Wrote " + page);
        }
        out.print(outputOptions.renderOutput(view::createBlocks, view::createExpandedBlocks, view::toJson));
        return trend.getExitCode();
    }
}
