package dev.inflight.gate.cli;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.ComparisonView;
import dev.inflight.result.JmhResults;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@CommandLine.Command(name = "compare", description = "Judges two JMH results.")
final class CompareCommand extends Command {
    @Parameters(index = "0", paramLabel = "BASE", description = "A JMH JSON file, or a directory of them.")
    Path base;

    @Parameters(index = "1", paramLabel = "NEW", description = "The result after the change.")
    Path next;

    @Mixin
    GateOptions.ForComparison gateOptions = new GateOptions.ForComparison();

    @Mixin
    OutputOptions outputOptions = new OutputOptions();

    @Override
    protected int run(PrintWriter out, PrintWriter err) {
        Comparison comparison = gateOptions.createGate().compare(JmhResults.read(base), JmhResults.read(next));
        outputOptions.printView(new ComparisonView(comparison, ComparisonView.DEFAULT_JAR), out);
        return comparison.getExitCode();
    }
}
