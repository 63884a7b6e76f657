package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.Clock;
import java.util.concurrent.TimeUnit;

/**
 * The retryable failures since the last answer to an attempt that started after the first of them. The run is an
 * <em>outage</em> once it is twice the concurrency and includes as many first attempts as that concurrency.
 *
 * <p>An outage looks the same as a run of inputs that always fail, so the response must suit both: jobs that retry continue
 * with fresh inputs at half the healthy rate, and keep their retries until an answer ends the run.
 */
final class FailureRun {
    private static final int MIN_FIRST_ATTEMPT_COUNT = 8;
    private static final int SPACING_FACTOR = 2;
    private static final int AVERAGED_SAMPLE_COUNT = 8;
    private static final long MAX_SPACING_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** The time between probes that use up a retry, as a share of the outage so far, which bounds the delay in recovery. */
    private static final double PROBE_INTERVAL_SHARE = 0.4;
    /** Added to that share for each earlier failure of the input, which spreads the probes over the inputs. */
    private static final double PROBE_SHARE_PER_FAILURE = 0.01;

    private int peakInFlight;
    /** The mean of latency over concurrency, or 0 while nothing has been measured. */
    private double healthySpacingNanos;

    private long failureCount;
    private long firstAttemptCount;
    private long startSequence;
    private long startNanos;
    private long lastFirstAttemptFailureNanos;
    private boolean outage;

    boolean isEmpty() {
        return failureCount == 0;
    }

    boolean isOutage() {
        return outage;
    }

    long getStartNanos() {
        return startNanos;
    }

    void onGrant(int inFlight) {
        peakInFlight = Math.max(peakInFlight, inFlight);
    }

    /** Notes the latency of one of a sample of the answers. The peak decays, so that it follows a lower load. */
    void onLatency(long latencyNanos, int inFlight) {
        peakInFlight = Math.max(inFlight, peakInFlight - 1);
        double spacingNanos = (double) latencyNanos / peakInFlight;
        healthySpacingNanos +=
                (spacingNanos - healthySpacingNanos) / (healthySpacingNanos == 0 ? 1 : AVERAGED_SAMPLE_COUNT);
    }

    void onAnswer(long sequence) {
        if (sequence > startSequence) {
            clear();
        }
    }

    void onFailure(long sequence, boolean firstAttempt, long nowNanos) {
        if (failureCount++ == 0) {
            startSequence = sequence;
            startNanos = nowNanos;
        }
        if (firstAttempt) {
            firstAttemptCount++;
            lastFirstAttemptFailureNanos = nowNanos;
        }
        outage |= failureCount >= 2L * peakInFlight
                && firstAttemptCount >= Math.max(MIN_FIRST_ATTEMPT_COUNT, peakInFlight);
    }

    void clear() {
        failureCount = 0;
        firstAttemptCount = 0;
        outage = false;
    }

    /** Returns the time between starts during an outage. */
    long getSpacingNanos(RetryPolicy policy) {
        return Math.min(
                MAX_SPACING_NANOS,
                healthySpacingNanos == 0
                        ? Clock.toNanos(policy.getInitialBackoff()) / Math.max(1, peakInFlight)
                        : (long) (SPACING_FACTOR * healthySpacingNanos));
    }

    /**
     * Returns when an input's last attempt may start in a run that is not yet an outage. While other inputs keep failing,
     * or one waited to start at {@code pendingNanos}, it lets them show whether the run becomes one.
     */
    long getLastAttemptNanos(RetryPolicy policy, long pendingNanos) {
        long roundTripNanos = (long) (healthySpacingNanos * peakInFlight) + Clock.toNanos(policy.getInitialBackoff());
        long endNanos = Math.max(lastFirstAttemptFailureNanos, pendingNanos) + SPACING_FACTOR * roundTripNanos;
        return firstAttemptCount < 2 ? 0 : Math.min(endNanos, startNanos + Clock.toNanos(policy.getOutageTimeout()));
    }

    /**
     * Returns when a retry may start during an outage. It probes only if nothing else has for a while. If the server has
     * never answered, retries wait only for the fresh inputs.
     */
    long getRetryNanos(RetryPolicy policy, int inputFailureCount, boolean hasAnswered, long lastGrantNanos) {
        long initialBackoffNanos = Clock.toNanos(policy.getInitialBackoff());
        double share = PROBE_INTERVAL_SHARE + PROBE_SHARE_PER_FAILURE * (inputFailureCount - 1);
        long probeNanos = hasAnswered
                ? lastGrantNanos + (long) (share * (lastGrantNanos - startNanos)) + initialBackoffNanos
                : lastFirstAttemptFailureNanos + 2 * initialBackoffNanos;
        return Math.min(probeNanos, startNanos + Clock.toNanos(policy.getOutageTimeout()));
    }
}
