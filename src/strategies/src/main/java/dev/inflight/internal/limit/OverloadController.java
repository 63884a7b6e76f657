package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.spi.AttemptReport;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides how fast one server may be called, from the class of each attempt. The limiter's lock guards it.
 *
 * <ul>
 *   <li><b>Healthy.</b> Nothing is held. An isolated throttle or timeout only raises a score, which answers lower.
 *   <li><b>Reduced.</b> In a run of throttles or timeouts the {@link ConcurrencyWindow} shrinks to what is still in flight.
 *       In a {@link FailureRun} starts are spaced.
 *   <li><b>Paused.</b> When no slot is left, or the server names a delay, nothing starts, and then one attempt probes.
 *       Attempts that were granted before the pause neither count against the window nor change it.
 *   <li><b>Failed.</b> The server has throttled every call for the outage timeout, or asks for an excessive delay.
 * </ul>
 *
 * <p>Attempts are identified by their sequence number among the grants.
 */
@SuppressWarnings("ReferenceEquality") // Episodes have identity.
final class OverloadController {
    static final long INITIAL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(8);
    static final long MAX_RETRY_AFTER_NANOS = Clock.toNanos(RetryPolicy.DEFAULT.getMaxRetryAfter());

    // A throttle adds 2 and an answer subtracts 1, so a run is three throttles with at most one answer between them.
    private static final int THROTTLE_SCORE = 2;
    private static final int RUN_SCORE = 5;
    private static final int TIMEOUT_RUN_LENGTH = 3;
    /** A pause after timeouts assumes that the server goes on with each call for this many timeouts. */
    private static final int ASSUMED_TIMEOUTS_PER_CALL = 10;
    /** After this share of the outage timeout, the last pause is as long, which outlasts a ban that each call renews. */
    private static final double FINAL_PAUSE_SHARE = 0.7;
    /** A server that names its delays gets this many of them, if that is longer than the outage timeout. */
    private static final int MIN_NAMED_DELAY_COUNT = 19;

    private static final int MAX_UNCONFIRMED_DELAY_COUNT = 2;

    private final Clock clock;
    private final boolean forKey;
    private final ConcurrencyWindow window = new ConcurrencyWindow();
    private final FailureRun failures = new FailureRun();

    private int inFlight;
    private long grantCount;
    private long answerCount;
    private long throttleCount;
    /** The latest grant, and the latest grant or result. Neither is updated while the controller is healthy. */
    private long lastGrantNanos;

    private long previousGrantNanos;
    private long lastActivityNanos;
    private @Nullable Throwable lastError;

    private int throttleScore;
    private int consecutiveTimeoutCount;
    /** What was in flight when the latest run of throttles or timeouts began. */
    private int overloadConcurrency;

    /** The last grant before the latest pause. Permits read it without the lock. */
    private volatile long pauseSequence = -1;

    private int inFlightBeforePause;
    private int consecutivePauseCount;
    private long firstPauseNanos;
    private long pauseEndNanos;
    private @Nullable LongDelay longDelay;

    // The current stretch in which every call was throttled. Time in which nobody called does not count.
    private long unansweredNanos;
    private long lastThrottleNanos = Clock.NEVER;
    private long longestDelayNanos;
    private boolean hadFinalPause;
    /** Jobs read it without the lock. */
    private volatile @Nullable Hold failure;

    /** Creates a controller for which {@code inFlight} attempts, all with sequence number 0, have started already. */
    OverloadController(Clock clock, boolean forKey, int inFlight) {
        this.clock = clock;
        this.forKey = forKey;
        this.inFlight = inFlight;
    }

    boolean isHealthy() {
        return window.isUnlimited() && throttleScore == 0 && failures.isEmpty() && longDelay == null && failure == null;
    }

    boolean isOutage() {
        return failures.isOutage();
    }

    /** Returns whether a long delay stands: no attempt is left in flight whose answer could refute it. */
    boolean hasConfirmedLongDelay() {
        return longDelay != null && longDelay.isConfirmed() && inFlight == 0;
    }

    int getInFlight() {
        return inFlight;
    }

    long getPauseEndNanos() {
        return pauseEndNanos;
    }

    /** Returns the error with which the server was given up on, and until when its inputs fail. A grant clears it. */
    @Nullable
    Hold getFailure() {
        return failure;
    }

    /** Returns whether a pause has begun since that grant. Any thread may ask. */
    boolean precedesPause(long sequence) {
        return sequence <= pauseSequence;
    }

    /** Returns when an attempt may start if {@code addedCount} more are in flight. */
    long getReadyNanos(int addedCount, RetryPolicy policy) {
        long readyNanos = pauseEndNanos;
        if (waitsForRecovery() && policy.getAttempts() > 1) {
            readyNanos = Math.max(readyNanos, lastGrantNanos + failures.getSpacingNanos(policy));
        }
        if (inFlight + addedCount - inFlightBeforePause < window.getSize()) {
            return readyNanos;
        }
        // A full window admits one attempt after a time, so that stalled calls cannot block it.
        return consecutiveTimeoutCount >= TIMEOUT_RUN_LENGTH || addedCount > 0
                ? Clock.NEVER
                : Math.max(readyNanos, lastActivityNanos) + MAX_PAUSE_NANOS;
    }

    /**
     * Returns when the retry of a failed input may queue.
     *
     * @param probePending whether another attempt waits for a permit, and will probe the server first
     * @param firstFailedInput such an input is not held if nothing has been answered, so that its job can fail soon
     */
    long getRetryNanos(RetryPolicy policy, int failureCount, boolean probePending, boolean firstFailedInput) {
        if (!waitsForRecovery() || (answerCount == 0 && firstFailedInput)) {
            boolean isLastAttempt = answerCount > 0 && failureCount == policy.getAttempts() - 1;
            return isLastAttempt ? failures.getLastAttemptNanos(policy, probePending ? clock.getNanos() : 0) : 0;
        }
        return failures.getRetryNanos(
                policy, failureCount, answerCount > 0, probePending ? clock.getNanos() : lastGrantNanos);
    }

    /** Returns why an attempt under that policy must not wait for the pause to end, or null. */
    @Nullable
    ThrottledException findRejection(RetryPolicy policy) {
        if (!hasConfirmedLongDelay()) {
            return null;
        }
        long remainingNanos = pauseEndNanos - clock.getNanos();
        return remainingNanos > Clock.toNanos(policy.getMaxRetryAfter())
                ? AttemptClass.createGiveUpError(describeExcess(remainingNanos, policy), remainingNanos, lastError)
                : null;
    }

    @Nullable
    Hold findHold() {
        if (consecutivePauseCount > 0) {
            String reason = consecutiveTimeoutCount > 0 ? "calls are timing out" : "the server is throttling";
            return new Hold(reason, clock, firstPauseNanos, pauseEndNanos, lastError);
        }
        if (!waitsForRecovery()) {
            return null;
        }
        long retryNanos = failures.getRetryNanos(RetryPolicy.DEFAULT, 1, answerCount > 0, lastGrantNanos);
        return new Hold("outage: every call is failing", clock, failures.getStartNanos(), retryNanos, lastError);
    }

    /** Returns the attempt's sequence number. */
    long onGrant(RetryPolicy policy) {
        if (!isHealthy()) {
            long nowNanos = clock.getNanos();
            // A run that an earlier job left behind says nothing of the server now.
            if (inFlight == 0 && nowNanos - lastActivityNanos > Clock.toNanos(policy.getOutageTimeout())) {
                failures.clear();
            }
            previousGrantNanos = lastGrantNanos;
            lastGrantNanos = nowNanos;
            lastActivityNanos = nowNanos;
            failure = null;
        }
        failures.onGrant(++inFlight);
        return ++grantCount;
    }

    /** Comes first when an attempt ends, in whatever way. */
    void onRelease(long sequence) {
        inFlight--;
        inFlightBeforePause -= precedesPause(sequence) ? 1 : 0;
    }

    /** A permit with which no call was made must not delay the next. */
    void onUnused(long sequence) {
        onRelease(sequence);
        lastGrantNanos = sequence == grantCount ? Math.min(previousGrantNanos, lastGrantNanos) : lastGrantNanos;
    }

    /** Notes a success or a permanent failure. {@code grantNanos} is known for a sample of the attempts. */
    void onAnswer(long sequence, long grantNanos) {
        answerCount++;
        if (grantNanos != AttemptReport.UNKNOWN) {
            failures.onLatency(clock.getNanos() - grantNanos, inFlight + 1);
        }
        if (isHealthy()) {
            return;
        }
        failures.onAnswer(sequence);
        if (longDelay != null) {
            checkLongDelay(longDelay, sequence);
        }
        onResponse(sequence);
    }

    /** Notes a retryable failure. A timeout with {@code backsOff} also counts as overload, since its work may go on. */
    void onFailure(long sequence, AttemptResult result, boolean backsOff) {
        long nowNanos = recordError(result);
        failures.onFailure(sequence, result.history().failureCount() == 0, nowNanos);
        if (result.attemptClass().kind() != AttemptClass.Kind.TIMED_OUT) {
            onResponse(sequence);
        } else if (backsOff && !precedesPause(sequence)) {
            overloadConcurrency = consecutiveTimeoutCount++ == 0 ? inFlight + 1 : overloadConcurrency;
            if (consecutiveTimeoutCount >= TIMEOUT_RUN_LENGTH && !tryReduceWindow()) {
                // No slot is left, so this attempt was the latest to be granted.
                long intervalNanos = (nowNanos - lastGrantNanos) * ASSUMED_TIMEOUTS_PER_CALL / overloadConcurrency;
                beginPause(nowNanos, consecutivePauseCount == 0 ? intervalNanos : 2 * intervalNanos);
            }
        }
    }

    ThrottleDecision onThrottle(long sequence, AttemptResult result) {
        long nowNanos = recordError(result);
        long delayNanos = result.attemptClass().delayNanos();
        long finalPauseNanos =
                (long) (FINAL_PAUSE_SHARE * Clock.toNanos(result.policy().getOutageTimeout()));
        ThrottleHistory history = recordThrottle(sequence, result, nowNanos);
        String limitFailure = null;
        if (history.longDelay() != null && !history.longDelay().isConfirmed()) {
            // The slot is not refilled, since the attempts in flight may confirm the delay.
            overloadConcurrency = window.isUnlimited() ? inFlight + 1 : overloadConcurrency;
            tryReduceWindow();
        } else if (!history.inputSpecific()) {
            limitFailure = checkUnansweredTime(result, nowNanos);
            if (limitFailure == null) {
                backOff(sequence, delayNanos, finalPauseNanos, nowNanos);
            } else {
                fail(limitFailure, delayNanos, nowNanos);
            }
        }
        String reason = limitFailure == null ? findInputFailure(result, history) : limitFailure;
        Throwable inputFailure = null;
        if (reason != null || !result.attemptClass().isRepeatedUnder(result.policy())) {
            // An exception that a classifier has called throttling stays the user's own.
            inputFailure = reason != null && result.error() instanceof ThrottledException
                    ? AttemptClass.createGiveUpError(reason, delayNanos, result.error())
                    : result.error();
        }
        return new ThrottleDecision(
                history.getRetryDelayNanos(delayNanos, finalPauseNanos), inputFailure, null, history);
    }

    /** Gives up on a server whose confirmed delay nobody would wait for. */
    void checkExcessiveDelay(RetryPolicy policy) {
        ThrottledException rejection = findRejection(policy);
        if (rejection != null) {
            long nowNanos = clock.getNanos();
            if (pauseEndNanos - nowNanos > MAX_RETRY_AFTER_NANOS) {
                fail(String.valueOf(rejection.getMessage()), pauseEndNanos - nowNanos, nowNanos);
            }
        }
    }

    /** A key that has never answered, such as a dead host in a crawl, is not waited for. */
    private boolean waitsForRecovery() {
        return failures.isOutage() && (answerCount > 0 || !forKey);
    }

    private long recordError(AttemptResult result) {
        long nowNanos = clock.getNanos();
        lastGrantNanos = isHealthy() ? nowNanos : lastGrantNanos;
        lastActivityNanos = nowNanos;
        lastError = result.error();
        return nowNanos;
    }

    private ThrottleHistory recordThrottle(long sequence, AttemptResult result, long nowNanos) {
        ThrottleHistory previous = result.history().throttles();
        var counts = new ThrottleHistory.Counts(this, answerCount, throttleCount, forKey ? result.recoveryCount() : 0);
        if (previous != null && previous.isStarved(counts)) {
            resetUnansweredTime();
        }
        LongDelay episode = null;
        if (result.hasLongDelay()) {
            episode = longDelay == null ? new LongDelay(forKey ? null : result.key(), sequence) : longDelay;
            // An input that is known to be the cause confirms nothing.
            if (!wasRefuted(previous)) {
                longDelay = episode;
                boolean isNewInput = previous == null || previous.longDelay() != episode;
                episode.onThrottle(
                        isNewInput,
                        result.key(),
                        grantCount,
                        nowNanos + result.attemptClass().delayNanos());
            }
        }
        ThrottleHistory history = ThrottleHistory.create(previous, counts, episode);
        throttleCount = history.counts().throttleCount();
        return history;
    }

    private static boolean wasRefuted(@Nullable ThrottleHistory history) {
        return history != null
                && history.longDelay() != null
                && history.longDelay().isRefuted();
    }

    private static @Nullable String findInputFailure(AttemptResult result, ThrottleHistory history) {
        long delayNanos = result.attemptClass().delayNanos();
        if (result.exceedsMaxRetryAfter()) {
            return describeExcess(delayNanos, result.policy());
        }
        if (history.longDelay() != null
                && (wasRefuted(result.history().throttles())
                        || history.unconfirmedCount() > MAX_UNCONFIRMED_DELAY_COUNT)) {
            return "the server asked this input, and no other, to wait for " + Duration.ofNanos(delayNanos) + " again";
        }
        return history.attributedCount() >= result.policy().getThrottledAttempts()
                ? "the server throttled this input " + history.attributedCount() + " times"
                : null;
    }

    private static String describeExcess(long delayNanos, RetryPolicy policy) {
        Duration max = policy.getMaxRetryAfter();
        return "Retry-After of " + Duration.ofNanos(delayNanos) + " exceeds the maxRetryAfter of "
                + (max.equals(Duration.ofHours(max.toHours())) ? max.toHours() + " hours" : max);
    }

    private void checkLongDelay(LongDelay episode, long sequence) {
        boolean wasConfirmed = episode.isConfirmed();
        long nowNanos = clock.getNanos();
        if (episode.onAnswer(sequence, nowNanos)) {
            longDelay = null;
        }
        if (wasConfirmed && !episode.isConfirmed() && nowNanos < pauseEndNanos) {
            pauseEndNanos = nowNanos;
            consecutivePauseCount = 0;
            window.removeLimit();
        }
    }

    /** Notes any response that is not throttling. */
    private void onResponse(long sequence) {
        resetUnansweredTime();
        if (!precedesPause(sequence)) {
            lastActivityNanos = clock.getNanos();
            consecutivePauseCount = 0;
            consecutiveTimeoutCount = 0;
            throttleScore = Math.max(0, throttleScore - 1);
            window.onAnswer(overloadConcurrency);
        }
    }

    private void backOff(long sequence, long delayNanos, long finalPauseNanos, long nowNanos) {
        if (precedesPause(sequence) && (delayNanos == 0 || consecutivePauseCount > 0)) {
            pauseEndNanos = Math.max(pauseEndNanos, delayNanos == 0 ? 0 : nowNanos + delayNanos);
            return;
        }
        if (consecutivePauseCount == 0 && (throttleScore < RUN_SCORE || delayNanos > 0)) {
            overloadConcurrency = inFlight + 1;
        }
        throttleScore = delayNanos > 0 ? RUN_SCORE : Math.min(RUN_SCORE, throttleScore + THROTTLE_SCORE);
        if (longestDelayNanos == 0 && unansweredNanos >= finalPauseNanos) {
            hadFinalPause = true;
            beginPause(nowNanos, finalPauseNanos);
        } else if (delayNanos > 0 && consecutivePauseCount == 0) {
            beginPause(nowNanos, delayNanos);
        } else if (delayNanos > 0 || (throttleScore == RUN_SCORE && !tryReduceWindow())) {
            // A short Retry-After that keeps being wrong is stretched like no Retry-After.
            long backoffNanos = Clock.getExponentialNanos(INITIAL_PAUSE_NANOS, consecutivePauseCount, MAX_PAUSE_NANOS);
            beginPause(nowNanos, Math.max(delayNanos, backoffNanos));
        }
    }

    /** Returns false if no slot would be left. */
    private boolean tryReduceWindow() {
        if (inFlight > inFlightBeforePause) {
            window.reduceTo(inFlight - inFlightBeforePause, overloadConcurrency);
        }
        return inFlight > inFlightBeforePause;
    }

    private void beginPause(long nowNanos, long durationNanos) {
        pauseSequence = grantCount;
        inFlightBeforePause = inFlight;
        firstPauseNanos = consecutivePauseCount++ == 0 ? nowNanos : firstPauseNanos;
        pauseEndNanos = Math.max(pauseEndNanos, nowNanos + durationNanos);
        window.beginSlowStart(overloadConcurrency);
    }

    /** Returns why to give up on the server, or null. */
    private @Nullable String checkUnansweredTime(AttemptResult result, long nowNanos) {
        if (lastThrottleNanos != Clock.NEVER) {
            unansweredNanos += Math.min(nowNanos, Math.max(pauseEndNanos, lastThrottleNanos) + MAX_PAUSE_NANOS)
                    - lastThrottleNanos;
        }
        lastThrottleNanos = nowNanos;
        longestDelayNanos = Math.max(longestDelayNanos, result.attemptClass().delayNanos());
        Duration timeout = result.policy().getOutageTimeout();
        boolean exhausted =
                longestDelayNanos == 0 ? hadFinalPause : unansweredNanos / MIN_NAMED_DELAY_COUNT >= longestDelayNanos;
        return exhausted && unansweredNanos >= Clock.toNanos(timeout)
                ? "the server throttled every call and served nothing for " + Duration.ofNanos(unansweredNanos)
                        + "; outageTimeout is " + timeout
                : null;
    }

    private void resetUnansweredTime() {
        unansweredNanos = 0;
        lastThrottleNanos = Clock.NEVER;
        longestDelayNanos = 0;
        hadFinalPause = false;
    }

    private void fail(String reason, long delayNanos, long nowNanos) {
        long endNanos = nowNanos + Math.max(delayNanos, MAX_PAUSE_NANOS);
        failure = new Hold(
                reason, clock, nowNanos, endNanos, AttemptClass.createGiveUpError(reason, delayNanos, lastError));
        pauseEndNanos = nowNanos;
        longDelay = null;
        resetUnansweredTime();
    }
}
