package dev.inflight.internal.operation;

import dev.inflight.Classification;
import dev.inflight.RetryPolicy;
import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.quota.RateLimitHeaders;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt's result means. The limiters and the retry policy read this, and never the exception.
 *
 * @param delayNanos how long the server asked to wait, or 0
 * @param headers the response's quota headers, if they are known
 */
public record AttemptClass(
        Kind kind, long delayNanos, @Nullable RateLimitHeaders headers) implements Classification {
    /** The public classes, and those that only the library assigns. */
    public enum Kind {
        SUCCESS,
        PERMANENT,
        RETRYABLE,
        /** Retryable, and the server may still be working on the call. */
        TIMED_OUT,
        THROTTLED,
        /** Throttled, but the server may have acted on the call, so the input is repeated only in a job that retries. */
        UNAVAILABLE,
        /** The caller cancelled, or its own deadline passed. */
        ABANDONED
    }

    public static final AttemptClass SUCCESS = new AttemptClass(Kind.SUCCESS, 0, null);
    public static final AttemptClass PERMANENT = new AttemptClass(Kind.PERMANENT, 0, null);
    public static final AttemptClass RETRYABLE = new AttemptClass(Kind.RETRYABLE, 0, null);
    public static final AttemptClass TIMED_OUT = new AttemptClass(Kind.TIMED_OUT, 0, null);
    public static final AttemptClass ABANDONED = new AttemptClass(Kind.ABANDONED, 0, null);

    /** Returns the class of the error with which a stage completed. */
    public static AttemptClass classify(@Nullable Throwable error) {
        return switch (error) {
            case null -> SUCCESS;
            case ClassifiedFailure failure -> (AttemptClass) failure.getClassification();
            case CompletionException _, ExecutionException _
            when error.getCause() != null -> classify(error.getCause());
            case ThrottledException throttle ->
                Arrays.stream(throttle.getSuppressed()).anyMatch(ClassifiedException.class::isInstance)
                        ? RETRYABLE
                        : createThrottled(Kind.THROTTLED, throttle.delay(), null);
            case TimeoutException _, HttpTimeoutException _ -> TIMED_OUT;
            case CancellationException _, InterruptedException _ -> ABANDONED;
            case Exception _ -> RETRYABLE;
            default -> PERMANENT;
        };
    }

    /** Returns the default class of a response. */
    public static AttemptClass classifyHttp(int status, Map<String, ? extends List<String>> headerMap) {
        RateLimitHeaders headers = new RateLimitHeaders(headerMap);
        if (status < 300) {
            return new AttemptClass(Kind.SUCCESS, 0, headers);
        }
        Kind kind = switch (status) {
            case 429 -> Kind.THROTTLED;
            case 503, 529 -> Kind.UNAVAILABLE;
            case 403 -> headers.explainsRejection() ? Kind.THROTTLED : Kind.PERMANENT;
            case 408, 425 -> Kind.RETRYABLE;
            case 501, 505 -> Kind.PERMANENT;
            default -> status >= 500 ? Kind.RETRYABLE : Kind.PERMANENT;
        };
        // OpenAI and Anthropic override the status with this header.
        kind = switch (headers.getShouldRetry()) {
            case "true" -> kind == Kind.PERMANENT ? Kind.RETRYABLE : kind == Kind.UNAVAILABLE ? Kind.THROTTLED : kind;
            case "false" -> Kind.PERMANENT;
            default -> kind;
        };
        return createThrottled(kind, headers.findRetryDelay(), headers);
    }

    /** Returns the exception with which the library gives up. In an enclosing job it is a failure, and not throttling. */
    public static ThrottledException createGiveUpError(String reason, long delayNanos, @Nullable Throwable cause) {
        ThrottledException error =
                new ThrottledException(reason, delayNanos == 0 ? null : Duration.ofNanos(delayNanos), cause);
        error.addSuppressed(new ClassifiedException(RETRYABLE, null));
        return error;
    }

    public static AttemptClass createThrottled(
            Kind kind, Optional<Duration> delay, @Nullable RateLimitHeaders headers) {
        return new AttemptClass(kind, Math.max(0, delay.map(Clock::toNanos).orElse(0L)), headers);
    }

    public boolean isThrottled() {
        return kind == Kind.THROTTLED || kind == Kind.UNAVAILABLE;
    }

    /** Returns whether the input runs again without using an attempt. */
    public boolean isRepeatedUnder(RetryPolicy policy) {
        return kind == Kind.THROTTLED || (kind == Kind.UNAVAILABLE && policy.getAttempts() > 1);
    }
}
