package dev.inflight.cli;

import dev.inflight.gate.cli.Command;
import dev.inflight.jmh.JmhArguments;
import dev.inflight.page.Text;
import dev.inflight.result.JmhResults;
import dev.inflight.run.Destination;
import dev.inflight.run.ForkSchedule;
import dev.inflight.run.Selection;
import dev.inflight.run.Shard;
import dev.inflight.run.SuiteRun;
import dev.inflight.suite.Preset;
import dev.inflight.view.ConsoleReport;
import dev.inflight.view.HtmlReport;
import dev.inflight.workload.Durations;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.results.format.ResultFormatFactory;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

@CommandLine.Command(
        customSynopsis = {
            "java -jar benchmarks.jar [regex] [JMH options] [options]",
            "       java -jar benchmarks.jar compare|ab|trend|report|timeline|plan -h"
        },
        description = "Runs the benchmarks, prints ranked tables and writes results/latest.json (or -rff FILE)."
                + " -v NORMAL shows JMH's own log.",
        footer = "%nJMH's options win over the preset:%n")
final class RunCommand extends Command {
    @Option(names = "--preset", paramLabel = "smoke|default|full", description = "What to run, and for how long.")
    Preset preset = Preset.DEFAULT;

    @Option(names = "--shard", paramLabel = "K/N", description = "Run part K of N, split by scenario.")
    String shard = "1/1";

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            description = "Run half the forks, then repeat slow forks and narrow wide rows until TIME, such as 10min.")
    @Nullable
    String budget;

    @Option(names = "--dry-run", description = "Say how many rows would run and for about how long, and stop.")
    boolean dryRun;

    @Unmatched
    List<String> jmh = new ArrayList<>();

    @Override
    protected void printHelp(CommandLine line, PrintWriter out) throws IOException {
        super.printHelp(line, out);
        out.flush();
        JmhArguments.parse(List.of()).options().showHelp();
    }

    @Override
    protected int run(PrintWriter out, PrintWriter err) throws IOException, InterruptedException {
        Selection selection = Selection.parse(preset, jmh);
        CommandLineOptions options = selection.arguments().options();
        if (options.shouldList() || options.shouldListWithParams()) {
            listBenchmarks(selection, options.shouldListWithParams(), out);
        } else if (options.shouldListProfilers()) {
            options.listProfilers();
        } else if (options.shouldListResultFormats()) {
            options.listResultFormats();
        } else if (dryRun) {
            out.print(Text.render(List.of(createSchedule(selection).toTable())));
        } else {
            return runBenchmarks(selection, out, err);
        }
        return 0;
    }

    private ForkSchedule createSchedule(Selection selection) {
        ForkSchedule schedule = ForkSchedule.of(selection, Shard.parse(shard));
        return Double.isFinite(parseBudgetSeconds()) ? schedule.toFirstPass() : schedule;
    }

    private double parseBudgetSeconds() {
        String text = budget;
        return text == null
                ? Double.POSITIVE_INFINITY
                : parseOption("--budget", () -> Durations.parseMillis(text, Durations.Unit.SECONDS)) / 1e3;
    }

    private int runBenchmarks(Selection selection, PrintWriter out, PrintWriter err)
            throws IOException, InterruptedException {
        Destination destination = Destination.of(selection.arguments().options());
        SuiteRun run =
                new SuiteRun(selection, Shard.parse(shard), createSchedule(selection), parseBudgetSeconds(), err);
        JmhResults results = run.run(finished -> HtmlReport.render(finished, null));
        out.print(ConsoleReport.render(
                results, selection.hasPatterns() ? Integer.MAX_VALUE : ConsoleReport.PRESET_LINE_COUNT));
        if (!selection.arguments().options().getProfilers().isEmpty()) {
            printProfiles(run.getRunResults(), out);
        }
        if (preset == Preset.SMOKE) {
            out.println("The smoke preset shows that everything runs. Its figures are from cold code.");
        }
        out.println("Wrote " + destination.requested() + " and " + destination.getReportPath());
        results.describeGaps().forEach(gap -> err.println("inflight: " + Text.toSingleLine(gap)));
        return results.describeGaps().isEmpty() ? 0 : 1;
    }

    /** In JMH's own form, which scripts read. */
    private static void listBenchmarks(Selection selection, boolean withParams, PrintWriter out) {
        out.println("Benchmarks: ");
        for (String benchmark : selection.getBenchmarks()) {
            out.println(benchmark);
            if (withParams) {
                selection
                        .getParameterValues(benchmark)
                        .forEach((name, values) ->
                                out.println("  param \"" + name + "\" = {" + String.join(", ", values) + "}"));
            }
        }
    }

    /** What a profiler found would otherwise be only in the log. */
    private static void printProfiles(List<RunResult> measured, PrintWriter out) {
        for (RunResult row : measured) {
            for (Result<?> metric : row.getSecondaryResults().values()) {
                if (Double.isNaN(metric.getScore())) {
                    out.println(row.getParams().id() + "\n" + metric.extendedInfo());
                }
            }
        }
        ByteArrayOutputStream table = new ByteArrayOutputStream();
        ResultFormatFactory.getInstance(ResultFormatType.TEXT, new PrintStream(table, true, StandardCharsets.UTF_8))
                .writeOut(measured);
        out.println(table.toString(StandardCharsets.UTF_8));
    }
}
