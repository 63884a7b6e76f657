package dev.inflight.latency;

import dev.inflight.page.Numbers;
import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/** Collects the calls of a file in any format, and keeps those that occupied a slot. */
final class SampleCollector {
    private static final int MAX_CALL_COUNT = 10_000_000;
    /** A failure of unknown cause counts as a timeout if it is slower than this and than the responses' p99. */
    private static final double MIN_TIMEOUT_MILLIS = 1000;

    private static final String THROTTLED = "throttled responses (such as 429 or 503)";
    private static final String CONNECTION_FAILED = "failed connections";

    private final Map<RequestStatus, DoubleStream.Builder> millisByStatus = new EnumMap<>(RequestStatus.class);
    private final Map<String, Long> excludedRows = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();

    private int callCount;
    private boolean hasHttpStatus;

    static void checkCallCount(int callCount) {
        if (callCount > MAX_CALL_COUNT) {
            throw new IllegalArgumentException("more than the maximum of 10,000,000 calls; use a sample");
        }
    }

    void addCall(double millis, String status, String error) {
        hasHttpStatus = hasHttpStatus || RequestStatus.parseHttpCode(status) > 0;
        addCall(millis, RequestStatus.classify(status, error));
    }

    void addCall(double millis, RequestStatus status) {
        if (status == RequestStatus.THROTTLED) {
            excludeRow(THROTTLED);
        } else if (status == RequestStatus.CONNECTION_FAILED || (status == RequestStatus.TIMED_OUT && millis == 0)) {
            excludeRow(CONNECTION_FAILED);
        } else {
            checkCallCount(++callCount);
            millisByStatus.computeIfAbsent(status, _ -> DoubleStream.builder()).add(millis);
        }
    }

    void excludeRow(String reason) {
        excludedRows.merge(reason, 1L, Long::sum);
    }

    void addNote(String sentence) {
        notes.add(sentence);
    }

    LatencyProfile buildProfile(Durations.Unit unit, String format) {
        double[] zeros = removeCalls(RequestStatus.STATUS_ZERO);
        double[] errors = removeCalls(RequestStatus.ERROR_RESPONSE);
        double[] responses =
                mergeSorted(removeCalls(RequestStatus.SUCCESS), errors, hasHttpStatus ? new double[0] : zeros);
        double timeoutMillis = responses.length == 0
                ? Double.POSITIVE_INFINITY
                : Math.max(MIN_TIMEOUT_MILLIS, new NearestRankLatency(responses).getMillisAt(0.99));
        double[] timeouts = mergeSorted(
                removeCalls(RequestStatus.TIMED_OUT),
                filterTimeouts(removeCalls(RequestStatus.UNAVAILABLE), timeoutMillis, THROTTLED),
                filterTimeouts(removeCalls(RequestStatus.NO_RESPONSE), timeoutMillis, CONNECTION_FAILED),
                filterTimeouts(hasHttpStatus ? zeros : new double[0], timeoutMillis, CONNECTION_FAILED));
        double[] included = timeouts.length == 0 ? responses : mergeSorted(responses, timeouts);
        if (included.length == 0) {
            throw new IllegalArgumentException("contains no durations"
                    + (excludedRows.isEmpty() ? "" : ", only " + String.join(" and ", excludedRows.keySet())));
        }
        reportIncluded(timeouts.length, "that timed out or failed slowly, since such a call occupies a slot.");
        reportIncluded(errors.length, "with an error response, such as 404 or 500.");
        return new LatencyProfile(
                new NearestRankLatency(included), included.length, unit, format, excludedRows, notes, null);
    }

    private double[] removeCalls(RequestStatus status) {
        DoubleStream.Builder millis = millisByStatus.remove(status);
        return millis == null ? new double[0] : millis.build().toArray();
    }

    private double[] filterTimeouts(double[] failures, double timeoutMillis, String exclusionReason) {
        double[] timeouts = Arrays.stream(failures)
                .filter(millis -> millis >= timeoutMillis)
                .toArray();
        if (timeouts.length < failures.length) {
            excludedRows.merge(exclusionReason, (long) failures.length - timeouts.length, Long::sum);
        }
        return timeouts;
    }

    private void reportIncluded(int count, String description) {
        if (count > 0) {
            addNote("Included " + Numbers.formatCount(count, "call") + " " + description);
        }
    }

    private static double[] mergeSorted(double[] first, double[]... others) {
        double[] merged = first;
        for (double[] other : others) {
            if (other.length > 0) {
                merged = Arrays.copyOf(merged, merged.length + other.length);
                System.arraycopy(other, 0, merged, merged.length - other.length, other.length);
            }
        }
        Arrays.sort(merged);
        return merged;
    }

    private static final class NearestRankLatency implements Latency {
        private final double[] sortedMillis;
        private final double meanMillis;

        NearestRankLatency(double[] sortedMillis) {
            this.sortedMillis = sortedMillis;
            meanMillis = Arrays.stream(sortedMillis).sum() / sortedMillis.length;
        }

        @Override
        public double getMillisAt(double quantile) {
            return sortedMillis[Math.max(0, (int) Math.ceil(quantile * sortedMillis.length) - 1)];
        }

        @Override
        public double getMeanMillis() {
            return meanMillis;
        }
    }
}
