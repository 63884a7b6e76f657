package dev.inflight.result;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/**
 * Finds the methods of a {@code @Group} among a row's secondary metrics. JMH's JSON does not mark them, and writes
 * {@code @AuxCounters} in the same way. But a group's throughput is exactly the sum of its members', and its time is
 * exactly their mean, each weighted by its whole number of threads.
 */
final class GroupMembers {
    private static final double EPSILON = 1e-12;

    /** Beyond this the search takes too long, and all count as members: better to judge a counter than miss a method. */
    private static final int MAX_STEP_COUNT = 200_000;

    private final List<String> candidates;
    private final double[] scores;
    private final boolean isTime;
    private final int threads;
    private final double total;
    private final Deque<String> selected = new ArrayDeque<>();
    private int stepCount;

    private GroupMembers(Row row) {
        candidates = row.secondary().entrySet().stream()
                .filter(entry -> entry.getValue().unit().equals(row.primary().unit()))
                .filter(entry -> entry.getValue().isPositive())
                .map(Map.Entry::getKey)
                .filter(name -> name.codePoints().allMatch(Character::isJavaIdentifierPart))
                .sorted()
                .toList();
        scores = candidates.stream()
                .mapToDouble(name -> row.findMetric(name).orElseThrow().score())
                .toArray();
        isTime = !row.primary().higherIsBetter();
        threads = row.key().threads();
        total = row.primary().score() * (isTime ? threads : 1);
    }

    static List<String> findMembers(Row row) {
        if (row.key().threads() < 2) {
            return List.of();
        }
        GroupMembers search = new GroupMembers(row);
        if (search.candidates.size() < 2 || (search.isTime && !search.isMeanWithinScoreRange())) {
            return List.of();
        }
        // Sample mode weighs by calls, but JMH writes no such counters in it.
        return row.key().mode().equals("sample") ? search.candidates : search.findSmallestSubset();
    }

    private boolean isMeanWithinScoreRange() {
        double mean = total / threads;
        return Arrays.stream(scores).anyMatch(score -> score <= mean * (1 + EPSILON))
                && Arrays.stream(scores).anyMatch(score -> score >= mean * (1 - EPSILON));
    }

    private List<String> findSmallestSubset() {
        for (int memberCount = 2; memberCount <= Math.min(threads, scores.length); memberCount++) {
            if (searchSubset(0, memberCount, threads, total)) {
                return List.copyOf(selected);
            }
        }
        return stepCount > MAX_STEP_COUNT ? candidates : List.of();
    }

    /** Whether {@code memberCount} candidates from {@code firstIndex} on, weighted by threads, sum to {@code remainder}. */
    private boolean searchSubset(int firstIndex, int memberCount, int remainingThreads, double remainder) {
        if (memberCount == 0) {
            return Math.abs(remainder) <= EPSILON * total;
        }
        int maxWeight = isTime ? remainingThreads - (memberCount - 1) : 1;
        for (int index = firstIndex; index + memberCount <= scores.length; index++) {
            for (int weight = memberCount == 1 ? maxWeight : 1; weight <= maxWeight; weight++) {
                double nextRemainder = remainder - weight * scores[index];
                if (nextRemainder < -EPSILON * total || stepCount > MAX_STEP_COUNT) {
                    break;
                }
                stepCount++;
                if (searchSubset(index + 1, memberCount - 1, remainingThreads - weight, nextRemainder)) {
                    selected.addFirst(candidates.get(index));
                    return true;
                }
            }
        }
        return false;
    }
}
