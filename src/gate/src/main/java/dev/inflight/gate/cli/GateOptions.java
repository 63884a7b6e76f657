package dev.inflight.gate.cli;

import dev.inflight.gate.Gate;
import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Threshold;
import dev.inflight.jmh.JmhArguments;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.regex.Pattern;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The options of every command that judges results, so that all give the same verdicts. */
class GateOptions {
    @Option(names = "--threshold", paramLabel = "PERCENT", description = "The smallest slowdown that counts (5).")
    double thresholdPercent = Threshold.DEFAULT_PERCENT;

    @Option(
            names = "--metric",
            paramLabel = "NAME[:lower|:higher]",
            description = "Also judge a percentile, such as p99, or a secondary metric; the suffix is the better"
                    + " direction. Repeatable.")
    List<String> metricNames = new ArrayList<>();

    @Option(
            names = "--allow-missing",
            paramLabel = "REGEX",
            preprocessor = OptionalPatternPreprocessor.class,
            description =
                    "Accept missing rows that match, or all without a pattern, unless the run record lists a failure.")
    List<String> allowedMissing = new ArrayList<>();

    /** {@code trend} has no exit code for an unclear row, so only comparisons take this option. */
    static final class ForComparison extends GateOptions {
        @Option(
                names = "--fail-on-unclear",
                description = "Exit with 3 if any row is slower by the threshold, unproven.")
        boolean failOnUnclear;

        Gate createGate() {
            return createGate(failOnUnclear);
        }
    }

    final Gate createGate(boolean failOnUnclear) {
        return new Gate(
                new Threshold(thresholdPercent),
                allowedMissing.stream().map(GateOptions::compilePattern).toList(),
                metricNames.stream().map(MetricSpec::parse).toList(),
                failOnUnclear);
    }

    private static Pattern compilePattern(String regex) {
        if (regex.isEmpty()) {
            // An unset variable in a script must not accept everything.
            throw new IllegalArgumentException("--allow-missing was given an empty pattern");
        }
        return Command.parseOption("--allow-missing", () -> JmhArguments.compilePattern(regex));
    }

    /** The argument after the option is not its pattern if it is another option, or a file to judge. */
    static final class OptionalPatternPreprocessor implements IParameterPreprocessor {
        @Override
        public boolean preprocess(
                Stack<String> arguments, CommandSpec command, ArgSpec option, Map<String, Object> parserState) {
            boolean attached = "=".equals(parserState.get("separator"));
            if (!attached && (arguments.isEmpty() || arguments.peek().startsWith("-") || isInput(arguments.peek()))) {
                arguments.push(".");
            }
            return false;
        }

        private static boolean isInput(String argument) {
            return argument.endsWith(".json") || argument.endsWith(".jar") || new File(argument).exists();
        }
    }
}
