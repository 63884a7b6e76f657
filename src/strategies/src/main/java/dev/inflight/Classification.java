package dev.inflight;

import dev.inflight.internal.operation.AttemptClass;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What an attempt's result means, for its input and for the server's load. Give one to {@link Operations#withClassifier}
 * or {@link dev.inflight.http.HttpOperation}; retries, backoff and an adaptive limit all follow it.
 */
public sealed interface Classification permits AttemptClass {
    /** The input is done. An exception has no result, so for one this counts as {@link #retryable}. */
    static Classification success() {
        return AttemptClass.SUCCESS;
    }

    /** The input fails, and is never retried. The server has answered, so its load counts as for a success. */
    static Classification permanent() {
        return AttemptClass.PERMANENT;
    }

    /** The input runs again if the job retries. It is evidence of overload only if it follows the load or hits every input. */
    static Classification retryable() {
        return AttemptClass.RETRYABLE;
    }

    /** The server is overloaded. The input runs again, and uses no attempt. */
    static Classification throttled() {
        return throttled(Duration.ZERO);
    }

    /**
     * Like {@link #throttled()}, with the delay that the server asked for.
     *
     * @throws NullPointerException if {@code delay} is null
     */
    static Classification throttled(Duration delay) {
        return AttemptClass.createThrottled(AttemptClass.Kind.THROTTLED, Optional.of(delay), null);
    }

    /**
     * Returns the default for a response, with the delay and the quotas that its headers name.
     *
     * <p>A status below 300 is a success. 429, and a 403 with {@code Retry-After} or an exhausted quota, are throttled. So
     * are 503 and 529, but the server may have acted, so their input runs again only in a job that retries or if {@code
     * HttpOperation} knows the request to be idempotent. 408, 425 and the other 5xx but 501 and 505 are retryable, and the
     * rest is permanent. The header {@code x-should-retry} overrides whether a failure is permanent.
     *
     * @throws NullPointerException if {@code headers} is null
     */
    static Classification ofHttp(int status, Map<String, ? extends List<String>> headers) {
        return AttemptClass.classifyHttp(status, headers);
    }
}
