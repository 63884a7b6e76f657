package dev.inflight.run;

import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.rank.Rankings;
import dev.inflight.suite.BenchmarkCase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The order of a run's forks. Consecutive forks miss the machine's drift, so each row's forks are spread evenly over
 * the run: rows with equal fork counts run round-robin.
 *
 * @param skipped the reasons, by the rows that they apply to
 */
public record ForkSchedule(List<DurationEstimate> rows, Map<String, String> skipped) {
    private static final int MAX_SECONDS_SHOWN = 100;

    /**
     * One fork of one row.
     *
     * @param startFraction the fraction of the run that precedes it
     */
    record ScheduledFork(DurationEstimate estimate, int forkIndex, double startFraction) {}

    public static ForkSchedule of(Selection selection, Shard shard) {
        List<DurationEstimate> rows = new ArrayList<>();
        Map<String, String> skipped = new LinkedHashMap<>();
        for (BenchmarkCase row : shard.selectRows(selection.getRows())) {
            row.descriptor()
                    .findSkip(row)
                    .ifPresentOrElse(
                            skip -> skipped.put(skip.scope(), skip.reason()),
                            () -> rows.add(selection.estimateDuration(row)));
        }
        return new ForkSchedule(rows, skipped);
    }

    /** Returns the part of the schedule that a run with a time budget starts with. */
    public ForkSchedule toFirstPass() {
        return new ForkSchedule(
                rows.stream().map(DurationEstimate::halveForkCount).toList(), skipped);
    }

    public double getTotalSeconds() {
        return rows.stream().mapToDouble(DurationEstimate::getTotalSeconds).sum();
    }

    public int getForkCount() {
        return rows.stream().mapToInt(DurationEstimate::getLaunchCount).sum();
    }

    /** Returns a line for each benchmark class, and the total. */
    public Block toTable() {
        List<List<String>> lines = new ArrayList<>();
        Rankings.groupBy(rows, estimate -> estimate.row().descriptor().getClassName())
                .forEach((name, classRows) -> lines.add(new ForkSchedule(classRows, Map.of()).formatLine(name)));
        lines.add(formatLine("all"));
        return new Block.Table(List.of("benchmark", "rows", "forks", "about"), lines);
    }

    static String formatDuration(double seconds) {
        return seconds < MAX_SECONDS_SHOWN
                ? Math.round(seconds) + " s"
                : Numbers.formatPlain(Math.round(seconds / 30) / 2.0) + " min";
    }

    List<ScheduledFork> getForks() {
        List<ScheduledFork> forks = new ArrayList<>();
        Rankings.groupBy(rows, DurationEstimate::getLaunchCount).forEach((roundCount, round) -> {
            double roundSeconds =
                    round.stream().mapToDouble(DurationEstimate::forkSeconds).sum();
            double offsetSeconds = 0;
            for (DurationEstimate estimate : round) {
                double roundFraction = (offsetSeconds + estimate.forkSeconds() / 2) / roundSeconds;
                for (int forkIndex = 0; forkIndex < roundCount; forkIndex++) {
                    forks.add(new ScheduledFork(estimate, forkIndex, (forkIndex + roundFraction) / roundCount));
                }
                offsetSeconds += estimate.forkSeconds();
            }
        });
        forks.sort(Comparator.comparingDouble(ScheduledFork::startFraction));
        return forks;
    }

    private List<String> formatLine(String name) {
        return List.of(
                name,
                Numbers.formatInteger(rows.size()),
                Numbers.formatInteger(getForkCount()),
                formatDuration(getTotalSeconds()));
    }
}
