package dev.inflight.ab;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Finding;
import dev.inflight.gate.Gate;
import dev.inflight.gate.Verdict;
import dev.inflight.page.Numbers;
import dev.inflight.result.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A group-sequential test that schedules the forks. Each row runs as pairs of forks, one per variant, in random order,
 * so that machine drift affects both equally. After each interim analysis, the undecided rows get more forks. So does a
 * new regression: if the JIT compiles a benchmark in one of two modes, each variant's first forks can be in another.
 */
final class SequentialAbTest {
    /** Fixed in advance, because the analyses divide the significance level. */
    static final int MAX_ANALYSIS_COUNT = 5;

    private static final double FORK_COUNT_GROWTH_FACTOR = 1.6;
    /** A fork times out this long after the end of the budget. */
    private static final Duration GRACE_PERIOD = Duration.ofMinutes(10);

    private final Variant base;
    private final Variant next;
    private final Gate gate;
    private final Supplier<Duration> remainingBudget;
    private final Random random;
    private final Consumer<String> progressListener;
    /** The number of fork pairs of each row that succeeds in both variants. */
    private final Map<Key, Integer> forkCounts = new LinkedHashMap<>();
    /** The fork count at which each current regression was first detected. */
    private final Map<Key, Integer> forkCountsAtDetection = new HashMap<>();

    SequentialAbTest(
            Variant base,
            Variant next,
            Gate gate,
            Supplier<Duration> remainingBudget,
            Random random,
            Consumer<String> progressListener) {
        this.base = base;
        this.next = next;
        this.gate = gate;
        this.remainingBudget = remainingBudget;
        this.random = random;
        this.progressListener = progressListener;
    }

    Comparison run(int initialForkCount) throws IOException, InterruptedException {
        discoverRows();
        gate.checkMetrics(base.getResults(), next.getResults());
        List<Key> unconfirmed = List.of();
        List<Key> undecided = List.copyOf(forkCounts.keySet());
        int targetForkCount = initialForkCount;
        for (int analysis = 1; ; analysis++) {
            // Unconfirmed regressions run first, since they decide the exit code.
            boolean withinBudget = runForks(targetForkCount, unconfirmed) && runForks(targetForkCount, undecided);
            Comparison comparison = gate.compare(base.getResults(), next.getResults());
            Set<Key> regressions = findRegressions(comparison);
            unconfirmed = updateUnconfirmed(regressions);
            undecided = findUndecided(comparison, regressions);
            if (unconfirmed.isEmpty() && undecided.isEmpty()) {
                return comparison;
            }
            if (!withinBudget) {
                String rows = unconfirmed.isEmpty()
                        ? Numbers.formatCount(undecided.size(), "row") + " undecided"
                        : Numbers.formatCount(unconfirmed.size(), "slowdown") + " not confirmed on more forks";
                String warning = "the time budget ran out with " + rows + "; raise --budget or select fewer";
                return comparison.withWarning(warning, unconfirmed);
            }
            if (analysis == MAX_ANALYSIS_COUNT) {
                return comparison;
            }
            targetForkCount = (int) Math.round(targetForkCount * FORK_COUNT_GROWTH_FACTOR);
        }
    }

    /** The first fork of each benchmark reveals its rows. It ignores the budget, so that no row is missed. */
    private void discoverRows() throws IOException, InterruptedException {
        Set<String> benchmarks = new LinkedHashSet<>(base.getBenchmarks());
        benchmarks.addAll(next.getBenchmarks());
        for (String benchmark : shuffleItems(benchmarks)) {
            reportProgress(1, benchmark);
            Set<Key> seen = new LinkedHashSet<>();
            for (Variant variant : shuffleItems(List.of(base, next))) {
                if (variant.getBenchmarks().contains(benchmark)) {
                    for (Key row : variant.discoverRows(benchmark, getForkTimeout())) {
                        if (!seen.add(row)) {
                            forkCounts.put(row, 1);
                        }
                    }
                }
            }
        }
    }

    /** Returns false if the budget ended before all {@code rows} had {@code targetForkCount} forks. */
    private boolean runForks(int targetForkCount, List<Key> rows) throws IOException, InterruptedException {
        for (int round = 2; round <= targetForkCount; round++) {
            for (Key row : shuffleItems(rows)) {
                if (forkCounts.getOrDefault(row, targetForkCount) < round) {
                    if (remainingBudget.get().isNegative()) {
                        return false;
                    }
                    runPair(row);
                }
            }
        }
        return true;
    }

    private void runPair(Key row) throws IOException, InterruptedException {
        reportProgress(forkCounts.merge(row, 1, Integer::sum), row.toString());
        for (Variant variant : shuffleItems(List.of(base, next))) {
            if (!variant.runFork(row, getForkTimeout())) {
                forkCounts.remove(row);
            }
        }
    }

    private Set<Key> findRegressions(Comparison comparison) {
        Set<Key> rows = new LinkedHashSet<>();
        comparison.getFindings(Verdict.REGRESSION).forEach(finding -> rows.add(finding.key()));
        rows.retainAll(forkCounts.keySet());
        return rows;
    }

    /** Returns the regressions that have had no fork since their detection. */
    private List<Key> updateUnconfirmed(Set<Key> regressions) {
        forkCountsAtDetection.keySet().retainAll(regressions);
        regressions.forEach(row -> forkCountsAtDetection.putIfAbsent(row, forkCounts.getOrDefault(row, 0)));
        return regressions.stream()
                .filter(row -> forkCounts.getOrDefault(row, 0).equals(forkCountsAtDetection.get(row)))
                .toList();
    }

    /** The rows that are neither regressions nor shown to be within the threshold. One fork has no interval. */
    private List<Key> findUndecided(Comparison comparison, Set<Key> regressions) {
        double maxRatio = 1 + gate.threshold().percent() / 100;
        return comparison.findings().stream()
                .filter(finding -> finding.verdict() != Verdict.IMPROVEMENT
                        && !Double.isNaN(finding.estimate().ratio()))
                .filter(finding -> Double.isNaN(finding.estimate().high())
                        || finding.estimate().high() > maxRatio)
                .map(Finding::key)
                .filter(row -> forkCounts.containsKey(row) && !regressions.contains(row))
                .distinct()
                .toList();
    }

    private Duration getRemainingTime() {
        Duration remaining = remainingBudget.get();
        return remaining.isNegative() ? Duration.ZERO : remaining;
    }

    private Duration getForkTimeout() {
        return getRemainingTime().plus(GRACE_PERIOD);
    }

    private void reportProgress(int forkNumber, String name) {
        long seconds = getRemainingTime().toSeconds();
        String remaining = seconds < 120 ? seconds + " s" : seconds / 60 + " min";
        progressListener.accept("[fork " + forkNumber + ", " + remaining + " of budget left] " + name);
    }

    private <T> List<T> shuffleItems(Collection<T> items) {
        List<T> shuffled = new ArrayList<>(items);
        Collections.shuffle(shuffled, random);
        return shuffled;
    }
}
