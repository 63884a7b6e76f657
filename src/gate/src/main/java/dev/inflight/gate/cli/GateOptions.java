package dev.inflight.gate.cli;

import dev.inflight.gate.Gate;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The options of every command that compares two results, so that all give the same verdicts. */
public final class GateOptions extends MetricOptions {
    @Option(names = "--fail-on-unclear", description = "Exit with 3 if any row is slower by the threshold, unproven.")
    boolean failOnUnclear;

    @Option(
            names = "--allow-missing",
            paramLabel = "REGEX",
            preprocessor = OptionalPatternPreprocessor.class,
            description = "Accept that NEW lacks the rows that match. With no pattern it accepts all, even a crash.")
    List<String> allowedMissing = new ArrayList<>();

    public Gate createGate() {
        return new Gate(
                getThreshold(),
                allowedMissing.stream().map(GateOptions::compilePattern).toList(),
                getMetrics(),
                failOnUnclear);
    }

    private static Pattern compilePattern(String regex) {
        if (regex.isEmpty()) {
            // An unset variable in a script must not accept everything.
            throw new IllegalArgumentException("--allow-missing was given an empty pattern");
        }
        try {
            return Pattern.compile(regex);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(
                    "--allow-missing: '" + regex + "' is not a regular expression: " + e.getDescription(), e);
        }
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
