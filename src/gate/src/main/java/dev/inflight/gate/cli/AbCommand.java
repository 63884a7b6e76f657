package dev.inflight.gate.cli;

import dev.inflight.ab.AbRun;
import dev.inflight.gate.Comparison;
import dev.inflight.gate.ComparisonView;
import dev.inflight.jmh.JmhArguments;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@CommandLine.Command(
        name = "ab",
        customSynopsis = "ab BASE.jar NEW.jar [regex] [JMH options] [options]",
        description = "Runs two JMH jars in interleaved forks and judges them."
                + " -f sets the forks before the first interim analysis (3).")
final class AbCommand extends Command {
    private static final Path NO_BASE = Path.of("-");

    @Parameters(index = "0", paramLabel = "BASE.jar", description = "Any JMH jar, or - if BASE has no benchmarks.")
    Path base;

    @Parameters(index = "1", paramLabel = "NEW.jar", description = "The jar after the change.")
    Path next;

    @Option(names = "--budget", paramLabel = "TIME", description = "When to stop adding forks (30min).")
    String budget = "30min";

    @Option(names = "--out", paramLabel = "DIRECTORY", description = "Where base.json and new.json go (results/ab).")
    Path outputDirectory = Path.of("results", "ab");

    @Option(names = "--java", paramLabel = "EXECUTABLE", description = "The java that runs both jars (this one).")
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    @Option(names = "--preset", paramLabel = "NAME", description = "Forwarded to the jars of this suite.")
    @Nullable
    String preset;

    @Unmatched
    List<String> jmhArguments = new ArrayList<>();

    @Mixin
    GateOptions.ForComparison gateOptions = new GateOptions.ForComparison();

    @Mixin
    OutputOptions outputOptions = new OutputOptions();

    @Override
    protected int run(PrintWriter out, PrintWriter err) throws IOException, InterruptedException {
        AbRun run = new AbRun(
                base.equals(NO_BASE) ? null : base,
                next,
                java,
                JmhArguments.parse(jmhArguments),
                preset == null ? List.of() : List.of("--preset", preset),
                BudgetParser.parseBudget(budget),
                outputDirectory);
        Comparison comparison = run.run(gateOptions.createGate(), err);
        err.println("Wrote base.json and new.json in " + outputDirectory);
        outputOptions.printView(new ComparisonView(comparison, next.toString()), out);
        return comparison.getExitCode();
    }
}
