package dev.inflight.view;

import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Scheduling;
import dev.inflight.page.Block;
import dev.inflight.rank.Rankings;
import dev.inflight.workload.Distribution;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which contender to use, as far as one scenario supports it. */
final class Recommendation {
    private static final String DEFAULT_LIMIT = "20";

    private final Scenario scenario;

    /** Fastest first. */
    private final List<ResultRow> candidates;

    private final ResultRow winner;
    private final List<ResultRow> slowerRows;

    private Recommendation(Scenario scenario) {
        this.scenario = scenario;
        candidates = scenario.rows().stream()
                .filter(row -> row.isGeneralPurpose()
                        && scenario.findRow(row.getContenderId()).orElseThrow().equals(row))
                .toList();
        // Among those that nothing beats, a pool precedes the others and ours a peer, so noise cannot change the
        // answer.
        winner = candidates.stream()
                .filter(row -> candidates.stream().noneMatch(other -> row.compareWith(other) == Ordering.SLOWER))
                .min(Comparator.comparing((ResultRow row) -> !row.hasScheduling(Scheduling.POOL))
                        .thenComparing(ResultRow::isWide)
                        .thenComparing(row -> row.matchesContender(Contender::isPeer)))
                .orElseThrow();
        slowerRows = candidates.stream()
                .filter(row -> row.compareWith(winner) == Ordering.SLOWER)
                .toList();
    }

    /** Uses the scenario that is closest to the defaults, among those that support a conclusion. */
    static Optional<Recommendation> of(SuiteResults suite) {
        return suite.getStrategyRankings().stream()
                .filter(scenario -> scenario.rows().stream().anyMatch(ResultRow::isGeneralPurpose))
                .map(Recommendation::new)
                .min(Comparator.comparing((Recommendation option) -> !option.hasPool())
                        .thenComparing(option -> option.slowerRows.isEmpty())
                        .thenComparing(
                                option -> !option.scenario.getParam("limit").equals(DEFAULT_LIMIT))
                        .thenComparing(option ->
                                !option.scenario.getParam("distribution").equals(Distribution.LOGNORMAL.getId()))
                        .thenComparingInt(option -> -option.candidates.size()));
    }

    /** Returns the verdict, how much slower the other schedules are, and the code. */
    List<Block> createSummary() {
        Optional<String> reservation = findReservation();
        List<Block> blocks = new ArrayList<>();
        blocks.add(reservation
                .map(text -> new Block.Callout(Block.Tone.DOUBTFUL, text))
                .orElse(new Block.Callout(Block.Tone.GOOD, "Use a pool. " + Scheduling.POOL.getDescription())));
        List<ResultRow> otherSchedules = slowerRows.stream()
                .filter(row -> getScheduling(row) != getScheduling(winner))
                .toList();
        if (!otherSchedules.isEmpty()) {
            blocks.add(new Block.Paragraph(
                    Rankings.groupBy(otherSchedules, Recommendation::getScheduling).entrySet().stream()
                            .map(group -> group.getKey().getLabel() + " "
                                    + formatRatio(group.getValue().getFirst()))
                            .collect(Collectors.joining(
                                    ", ", "The other ways are slower: ", " (" + scenario.formatConditions() + ")."))));
        }
        if (reservation.isEmpty() && winner.matchesContender(Contender.POOL::equals)) {
            blocks.add(new Block.Code("Strategy.pool(" + scenario.getParam("limit") + ").map(inputs, call)"));
        } else if (reservation.isEmpty()) {
            blocks.add(new Block.Paragraph(scenario.findRow(Contender.POOL.getId())
                            .map(pool -> "inflight's pool took "
                                    + pool.getTime().divideBy(winner.getTime()).format("×") + " the time of ")
                            .orElse("inflight's pool has no result, unlike ")
                    + winner.getLabel() + ", so this run does not recommend it."));
        }
        return blocks;
    }

    /** Returns the winner's time, and every other candidate as tied, undecided or slower. */
    List<Block> createEvidence() {
        List<String> comparisons = new ArrayList<>();
        Rankings.groupBy(
                        candidates.stream().filter(row -> !row.equals(winner)).toList(),
                        row -> List.of(row.compareWith(winner), getScheduling(row)))
                .values()
                .forEach(group -> comparisons.add(formatOrdering(group) + ": " + formatGroup(group)));
        String overIdeal = winner.getMetric(TimedJob.TIME_OVER_IDEAL).formatValue();
        Block time = new Block.Paragraph((winner.matchesContender(Contender::isPeer) ? "" : "inflight's ")
                + winner.getLabel() + " finished in " + winner.formatScore()
                + (overIdeal.isEmpty() ? "." : ", which is " + overIdeal + "× the time of a pool without overhead."));
        return comparisons.isEmpty()
                ? List.of(time)
                : List.of(time, new Block.Bullets(comparisons), new Block.Paragraph(Ordering.DEFINITION));
    }

    private boolean hasPool() {
        return candidates.stream().anyMatch(row -> row.hasScheduling(Scheduling.POOL));
    }

    private Optional<String> findReservation() {
        if (!hasPool()) {
            return Optional.of("No pool ran, so this run cannot say what to use.");
        } else if (candidates.size() == 1) {
            return Optional.of("Only " + winner.getLabel() + " ran, so there is nothing to compare it with.");
        } else if (slowerRows.isEmpty()) {
            return Optional.of("This run shows no clear difference between the contenders that respect the limit.");
        } else if (!winner.hasScheduling(Scheduling.POOL)) {
            return Optional.of("In this run " + winner.getLabel()
                    + " beat every pool. That is unusual, so rerun it on an idle machine.");
        }
        return Optional.empty();
    }

    private String formatRatio(ResultRow row) {
        return row.getTime().divideBy(winner.getTime()).formatValue() + "×";
    }

    private String formatOrdering(List<ResultRow> group) {
        return switch (group.getFirst().compareWith(winner)) {
            case TIED -> "Tied with it";
            case UNDECIDED -> "Undecided";
            case SLOWER, FASTER ->
                Stream.of(group.getFirst(), group.getLast())
                        .map(this::formatRatio)
                        .distinct()
                        .collect(Collectors.joining(" to ", "Slower, at ", " its time"));
        };
    }

    private String formatGroup(List<ResultRow> group) {
        Scheduling scheduling = getScheduling(group.getFirst());
        return group.stream()
                        .map(row -> row.benchmarkCase().findContender().orElseThrow())
                        .sorted()
                        .map(Contender::getLabel)
                        .collect(Collectors.joining(", "))
                + (winner.hasScheduling(scheduling) ? "." : ". " + scheduling.getDescription());
    }

    private static Scheduling getScheduling(ResultRow row) {
        return row.benchmarkCase().findContender().orElseThrow().getScheduling();
    }
}
