package dev.inflight.spi;

import java.util.List;

/**
 * What became of a permit's attempt.
 *
 * @param status how it ended
 * @param pauseNanos after throttling, how long nothing may start, else 0
 * @param actualWeight the weight to charge instead of the estimate, or {@link #UNKNOWN}
 * @param quotas the quotas that the response announced
 */
public record AttemptReport(AttemptStatus status, long pauseNanos, long actualWeight, List<AnnouncedQuota> quotas) {
    /** Stands for a number that is not known. */
    public static final long UNKNOWN = -1;

    /** A success with nothing else to report. */
    public static final AttemptReport SUCCEEDED = new AttemptReport(AttemptStatus.SUCCEEDED, 0, UNKNOWN, List.of());

    /** A permit with which no call was made. */
    public static final AttemptReport UNUSED = new AttemptReport(AttemptStatus.UNUSED, 0, UNKNOWN, List.of());
}
