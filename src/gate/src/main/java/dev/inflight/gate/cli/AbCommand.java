package dev.inflight.gate.cli;

import dev.inflight.ab.AbRun;
import dev.inflight.gate.Comparison;
import dev.inflight.gate.ComparisonView;
import dev.inflight.jmh.JmhArguments;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    private static final Pattern DURATION =
            Pattern.compile("(?i)(\\d*\\.?\\d+)\\h*(?:(ms)|(m|mins?|minutes?)|(h|hrs?|hours?)|s|secs?|seconds?|)");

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
                parseBudget(budget),
                outputDirectory);
        Comparison comparison = run.run(gateOptions.createGate(), err);
        err.println("Wrote base.json and new.json in " + outputDirectory);
        outputOptions.printView(new ComparisonView(comparison, next.toString()), out);
        return comparison.getExitCode();
    }

    /** A number without a unit is in seconds. JMH's {@code TimeValue} accepts neither a fraction nor the unit h. */
    static Duration parseBudget(String text) {
        Matcher parts = DURATION.matcher(text.strip());
        if (parts.matches()) {
            long unitMillis = parts.group(2) != null
                    ? 1
                    : parts.group(3) != null ? 60_000 : parts.group(4) != null ? 3_600_000 : 1000;
            Duration budget = Duration.ofMillis(Math.round(Double.parseDouble(parts.group(1)) * unitMillis));
            if (budget.compareTo(Duration.ofHours(24)) <= 0) {
                return budget;
            }
        }
        throw new IllegalArgumentException(
                "--budget must be a duration of at most 24h, such as 90s, 30min or 1.5h, but was '" + text + "'");
    }
}
