package dev.inflight.redis;

import io.lettuce.core.RedisCommandExecutionException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One request to the script, which is repeated unchanged until it is answered. The script recognizes a repetition by its
 * sequence number. The provider's lock guards it.
 */
final class Exchange {
    private static final long CHECK_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MIN_OVERDUE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** Error replies that a retry cannot help, unlike OOM, LOADING or CLUSTERDOWN. */
    private static final Pattern PERMANENT_REPLY =
            Pattern.compile("NOPERM|NOAUTH|WRONGPASS|WRONGTYPE|ERR (?!max number of clients)");

    private final StoreSession session;
    private final String key;
    private final String[] arguments;
    private final long createdNanos;
    private long checkedNanos;
    private long retryNanos;
    private long waitedNanos;
    private @Nullable Throwable lastError;

    Exchange(StoreSession session, String key, String[] arguments, long nowNanos) {
        this.session = session;
        this.key = key;
        this.arguments = arguments;
        createdNanos = nowNanos;
        checkedNanos = nowNanos;
    }

    /** Returns when {@link #advance} is due. */
    long getCheckNanos() {
        return checkedNanos + CHECK_INTERVAL_NANOS;
    }

    /** Counts the time towards the timeout, and returns whether to {@link #send}. */
    boolean advance(long nowNanos) {
        // A longer gap means that this process was suspended, which says nothing about Redis.
        waitedNanos += Math.min(nowNanos - checkedNanos, 2 * CHECK_INTERVAL_NANOS);
        checkedNanos = nowNanos;
        return nowNanos >= retryNanos;
    }

    CompletableFuture<ScriptConnection.Response> send() {
        retryNanos = Long.MAX_VALUE;
        return session.getConnection().runScript(key, arguments);
    }

    /** Schedules the next attempt, and returns an error if the waiters need not wait for it. */
    @Nullable
    RedisLimitException onError(Throwable error) {
        lastError = ScriptConnection.unwrap(error);
        long backoffNanos = (checkedNanos - createdNanos) / 4;
        retryNanos = checkedNanos + Math.min(backoffNanos, session.getSettings().getRenewalIntervalNanos());
        String reply = findErrorReply(lastError);
        return reply != null && PERMANENT_REPLY.matcher(reply).lookingAt() ? createError("") : null;
    }

    boolean isOverdue(long expectedNanos, long nowNanos) {
        return nowNanos - createdNanos > Math.max(MIN_OVERDUE_NANOS, expectedNanos);
    }

    boolean isTimedOut() {
        return waitedNanos >= session.getSettings().timeoutNanos();
    }

    /** Returns whether whatever Redis has granted to this client has expired. */
    boolean isObsolete(long nowNanos) {
        StoreSettings settings = session.getSettings();
        return nowNanos - createdNanos > settings.timeoutNanos() + settings.leaseNanos();
    }

    void restartTimeout() {
        waitedNanos = 0;
    }

    RedisLimitException createTimeoutError() {
        long timeoutMillis = TimeUnit.NANOSECONDS.toMillis(session.getSettings().timeoutNanos());
        return createError(" for the timeout of " + timeoutMillis + " ms");
    }

    private RedisLimitException createError(String duration) {
        String reply = lastError == null ? null : findErrorReply(lastError);
        return session.createError(
                reply != null
                        ? "refused the request for " + key + duration + ": " + reply
                        : "did not answer the request for " + key + duration
                                + (lastError == null ? "" : ": " + lastError),
                lastError);
    }

    /** Lettuce wraps the reply to a failed handshake in a cause, or for a cluster in a suppressed exception. */
    private static @Nullable String findErrorReply(Throwable error) {
        if (error instanceof RedisCommandExecutionException) {
            return error.getMessage();
        }
        return Stream.concat(Stream.ofNullable(error.getCause()), Arrays.stream(error.getSuppressed()))
                .map(Exchange::findErrorReply)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }
}
