package dev.inflight.latency;

import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * Adds the time of each redirect to its call, for the tools that write one row per HTTP request. Rows are joined only
 * within a group. Concurrent calls of one group cannot be told apart, so its redirects are distributed evenly over its
 * calls in file order, which preserves the count and the mean.
 */
final class RedirectJoiner {
    /** @param nextCallIndex the number of calls that precede it in its group */
    private record Redirect(double millis, RequestStatus status, int nextCallIndex) {}

    /** @param isSequential whether the rows are one thread's, and each redirect precedes the row of its call */
    record GroupKey(String name, boolean isSequential) {}

    private static final class Group {
        final DoubleStream.Builder millis = DoubleStream.builder();
        final List<RequestStatus> statuses = new ArrayList<>();
        final List<Redirect> redirects = new ArrayList<>();
    }

    private final Map<GroupKey, Group> groups = new HashMap<>();

    private int rowCount;
    private int joinedCount;
    private int unjoinedCount;
    private boolean isApproximate;

    void addCall(GroupKey key, double millis, RequestStatus status) {
        Group group = getGroupForNewRow(key);
        group.millis.add(millis);
        group.statuses.add(status);
    }

    void addRedirect(GroupKey key, double millis, RequestStatus status) {
        Group group = getGroupForNewRow(key);
        group.redirects.add(new Redirect(millis, status, group.statuses.size()));
    }

    /** @param advice a sentence on how to record a file that can be joined exactly, or empty */
    void drainTo(SampleCollector samples, String advice) {
        groups.forEach((key, group) -> joinGroup(group, key.isSequential(), samples));
        groups.clear();
        if (joinedCount > 0) {
            samples.addNote("Added the time of " + Numbers.formatCount(joinedCount, "redirect") + " to the calls.");
        }
        if (isApproximate) {
            samples.addNote(("The file does not say which call a redirect belongs to, so they were paired in file"
                            + " order: the count and the mean are unaffected, but percentiles are approximate. "
                            + advice)
                    .strip());
        }
        if (unjoinedCount > 0) {
            samples.addNote(Numbers.formatCount(unjoinedCount, "redirect")
                    + " could not be paired with another request; each counts as a call.");
        }
    }

    private Group getGroupForNewRow(GroupKey key) {
        SampleCollector.checkCallCount(++rowCount);
        return groups.computeIfAbsent(key, _ -> new Group());
    }

    private void joinGroup(Group group, boolean isSequential, SampleCollector samples) {
        double[] millis = group.millis.build().toArray();
        for (int index = 0; index < group.redirects.size(); index++) {
            Redirect redirect = group.redirects.get(index);
            int callIndex = isSequential
                    ? redirect.nextCallIndex()
                    : (int) ((long) index * millis.length / group.redirects.size());
            if (callIndex == millis.length) {
                unjoinedCount++;
                samples.addCall(redirect.millis(), redirect.status());
                continue;
            }
            joinedCount++;
            isApproximate |= !isSequential && millis.length > 1;
            millis[callIndex] += redirect.millis();
            if (redirect.status() != RequestStatus.SUCCESS) {
                group.statuses.set(callIndex, redirect.status());
            }
        }
        for (int index = 0; index < millis.length; index++) {
            samples.addCall(millis[index], group.statuses.get(index));
        }
    }
}
