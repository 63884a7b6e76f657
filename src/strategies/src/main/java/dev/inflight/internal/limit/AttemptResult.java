package dev.inflight.internal.limit;

import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import java.net.http.HttpTimeoutException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended, for the limiters whose permits it holds.
 *
 * @param throttle the exception, if the status is {@code THROTTLED}
 */
public record AttemptResult(AttemptReport report, @Nullable ThrottledException throttle, int malformedHeaderCount) {
    /** A success with nothing else to report. */
    public static final AttemptResult SUCCEEDED = new AttemptResult(AttemptReport.SUCCEEDED, null, 0);

    public static final AttemptResult UNUSED = new AttemptResult(AttemptReport.UNUSED, null, 0);

    /** Classifies the error with which a stage completed, or which stands for the reason that it was cancelled. */
    public static AttemptResult of(@Nullable Throwable error, long latencyNanos, @Nullable AttemptScope scope) {
        if (error == null && scope == null) {
            return SUCCEEDED;
        }
        ThrottledException throttle = findThrottle(error);
        AttemptStatus status = throttle == null ? getStatus(error) : AttemptStatus.THROTTLED;
        long pauseNanos =
                throttle == null ? 0 : throttle.delay().map(Clock::toNanos).orElse(0L);
        if (scope == null) {
            return new AttemptResult(
                    new AttemptReport(status, latencyNanos, pauseNanos, AttemptReport.UNKNOWN, List.of()), throttle, 0);
        }
        scope.markReleased();
        return new AttemptResult(
                scope.createReport(status, latencyNanos, pauseNanos), throttle, scope.getMalformedHeaderCount());
    }

    /** Returns the throttling that an error stands for. One that a nested job or call has given up on is a plain failure. */
    public static @Nullable ThrottledException findThrottle(@Nullable Throwable error) {
        while (error instanceof CompletionException || error instanceof ExecutionException) {
            error = error.getCause();
        }
        return error instanceof ThrottledException throttle && !(throttle.getCause() instanceof ThrottledException)
                ? throttle
                : null;
    }

    /** Returns the result for a limiter that the attempt's throttling, timeout or headers do not concern. */
    public AttemptResult toUnrelated() {
        AttemptStatus status = report.status();
        boolean overloaded = status == AttemptStatus.THROTTLED || status == AttemptStatus.TIMED_OUT;
        AttemptReport unrelated = new AttemptReport(
                overloaded ? AttemptStatus.IGNORED : status,
                report.latencyNanos(),
                0,
                report.actualWeight(),
                List.of());
        return new AttemptResult(unrelated, null, 0);
    }

    /** Returns whether it is a success with nothing else to report. */
    public boolean isPlainSuccess() {
        return report.status() == AttemptStatus.SUCCEEDED
                && report.actualWeight() == AttemptReport.UNKNOWN
                && report.quotas().isEmpty()
                && malformedHeaderCount == 0;
    }

    private static AttemptStatus getStatus(@Nullable Throwable error) {
        if (error == null) {
            return AttemptStatus.SUCCEEDED;
        }
        Throwable cause = Stages.unwrap(error);
        if (cause instanceof CancellationException) {
            return AttemptStatus.IGNORED;
        }
        return cause instanceof TimeoutException || cause instanceof HttpTimeoutException
                ? AttemptStatus.TIMED_OUT
                : AttemptStatus.FAILED;
    }
}
