package dev.inflight.cli;

import dev.inflight.gate.cli.Command;
import dev.inflight.latency.Latencies;
import dev.inflight.planner.TimelineView;
import dev.inflight.simulation.Timeline;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Durations;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "timeline",
        description = "Shows operations in flight over time, per strategy; the reference scenario by default.")
final class TimelineCommand extends Command {
    private static final int MAX_OPERATIONS = 10_000;

    enum Format {
        TEXT,
        SVG,
        JSON
    }

    @Option(names = "--delays", paramLabel = "1s,4s,...", description = "Each operation's delay; ms without a unit.")
    @Nullable
    String delays;

    @Option(names = "--distribution", paramLabel = "NAME|FILE", description = "Draw the delays from this instead.")
    @Nullable
    String distribution;

    @Option(names = "--operations", paramLabel = "N", description = "How many to draw (25).")
    @Nullable
    Long operations;

    @Option(names = "--seed", paramLabel = "N", description = "The random seed (1).")
    @Nullable
    Long seed;

    @Option(names = "--limit", paramLabel = "N", description = "How many may be in flight (5).")
    long limit = Timeline.REFERENCE_LIMIT;

    @Option(names = "--format", paramLabel = "text|svg|json", description = "The output format (text).")
    Format format = Format.TEXT;

    @Override
    protected int run(PrintWriter out, PrintWriter err) {
        int checkedLimit = (int) checkRange("--limit", limit, Integer.MAX_VALUE);
        TimelineView view = new TimelineView(Timeline.ofPlainStrategies(createDelays(), checkedLimit), checkedLimit);
        out.print(
                switch (format) {
                    case TEXT -> view.renderText();
                    case SVG -> view.toSvg();
                    case JSON -> view.renderJson();
                });
        return 0;
    }

    private Delays createDelays() {
        if (distribution != null) {
            if (delays != null) {
                throw new IllegalArgumentException("give --delays or --distribution, not both");
            }
            long count = Objects.requireNonNullElse(operations, (long) Timeline.REFERENCE.size());
            return Delays.draw(
                    Latencies.resolve(distribution),
                    (int) checkRange("--operations", count, MAX_OPERATIONS),
                    Objects.requireNonNullElse(seed, Delays.SEED));
        }
        if (operations != null || seed != null) {
            throw new IllegalArgumentException("--operations and --seed need a --distribution to draw from");
        }
        if (delays == null) {
            return Timeline.REFERENCE;
        }
        String[] texts = delays.split(",", -1);
        checkRange("the number of delays", texts.length, MAX_OPERATIONS);
        return parseOption(
                "--delays",
                () -> Delays.ofMillis(Arrays.stream(texts)
                        .mapToDouble(delay -> Durations.parseMillis(delay, Durations.Unit.MILLISECONDS))
                        .toArray()));
    }
}
