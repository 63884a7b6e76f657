package dev.inflight.latency;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Separates JMeter's calls from its other rows. Its CSV does not mark a sub-result, which follows its call on one thread. */
final class JmeterRows {
    static final String TRANSACTIONS = "transaction totals, not calls";
    static final String SUB_RESULTS = "sub-results (redirects and embedded resources)";

    private static final Pattern SUB_RESULT_SUFFIX = Pattern.compile("(-\\d+)+");
    private static final Pattern EPOCH_MILLIS = Pattern.compile("\\d{1,15}");

    /** A row that counted as a call. Its start is NaN if the file has formatted dates, which are too coarse. */
    private record Parent(String label, double start, double millis, boolean hasSubResults) {}

    private final Map<String, Parent> lastCallByThread = new HashMap<>();

    static boolean isTransaction(String responseMessage) {
        return responseMessage.startsWith("Number of samples in transaction");
    }

    /** Must be called for each row that is not a transaction, in file order. */
    boolean isSubResult(String thread, String label, String timeStamp, double millis) {
        double start = EPOCH_MILLIS.matcher(timeStamp).matches() ? (double) Long.parseLong(timeStamp) : Double.NaN;
        Parent parent = lastCallByThread.get(thread);
        boolean isSubResult = parent != null && isChildOf(parent, label, start, millis);
        lastCallByThread.put(
                thread,
                parent != null && isSubResult
                        ? new Parent(parent.label, parent.start, parent.millis, true)
                        : new Parent(label, start, millis, false));
        return isSubResult;
    }

    private static boolean isChildOf(Parent parent, String label, double start, double millis) {
        boolean hasSuffix = label.startsWith(parent.label)
                && SUB_RESULT_SUFFIX
                        .matcher(label.substring(parent.label.length()))
                        .matches();
        if (Double.isNaN(start + parent.start)) {
            return hasSuffix && (parent.hasSubResults || label.equals(parent.label + "-0"));
        }
        double end = parent.start + parent.millis;
        boolean overlaps = start < end || start + millis <= end;
        // With the renaming of sub-results turned off, and before JMeter 5, a sub-result is labelled with its URL.
        boolean hasUrlLabel = label.contains("://") && start >= parent.start && millis < parent.millis;
        return overlaps && (hasSuffix || hasUrlLabel);
    }
}
