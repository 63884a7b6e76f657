package dev.inflight.spi;

import java.util.List;

/**
 * What became of a permit's attempt.
 *
 * @param status how it ended
 * @param latencyNanos its duration, or {@link #UNKNOWN} where nothing needed the clock
 * @param pauseNanos after throttling, how long nothing may start, else 0
 * @param actualWeight the weight to charge instead of the estimate, or {@link #UNKNOWN}
 * @param quotas the quotas that the response announced
 */
public record AttemptReport(
        AttemptStatus status, long latencyNanos, long pauseNanos, long actualWeight, List<AnnouncedQuota> quotas) {
    /** Stands for a number that is not known. */
    public static final long UNKNOWN = -1;

    /** A success with nothing else to report. */
    public static final AttemptReport SUCCEEDED = of(AttemptStatus.SUCCEEDED);

    /** A permit with which no call was made. */
    public static final AttemptReport UNUSED = of(AttemptStatus.UNUSED);

    /** Returns a report of a status alone. */
    public static AttemptReport of(AttemptStatus status) {
        return new AttemptReport(status, UNKNOWN, 0, UNKNOWN, List.of());
    }

    /** Returns a copy with another status and pause. */
    public AttemptReport withStatus(AttemptStatus newStatus, long newPauseNanos) {
        return new AttemptReport(newStatus, latencyNanos, newPauseNanos, actualWeight, quotas);
    }
}
