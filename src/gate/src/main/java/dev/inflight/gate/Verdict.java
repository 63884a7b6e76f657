package dev.inflight.gate;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The outcome for one metric of one row, worst first. */
public enum Verdict {
    REGRESSION,
    MISSING,
    UNCLEAR,
    UNCHANGED,
    IMPROVEMENT,
    ADDED,
    /** In a trend only: the row is absent, and that was accepted or is not new. */
    REMOVED;

    public String getId() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Counts {@code verdicts}, as in "2 regressions, 5 unchanged". */
    public static String formatCounts(List<Verdict> verdicts) {
        return Arrays.stream(values())
                .filter(verdicts::contains)
                .map(verdict -> verdict.formatCount(Collections.frequency(verdicts, verdict)))
                .collect(Collectors.joining(", "));
    }

    private String formatCount(int count) {
        boolean noun = this == REGRESSION || this == IMPROVEMENT;
        return count + " " + getId() + (noun && count > 1 ? "s" : "");
    }
}
