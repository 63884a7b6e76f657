package dev.inflight.redis;

import org.jspecify.annotations.Nullable;

/** A waiter got no permit because Redis was unreachable for the store's timeout, or cannot be used at all. */
public final class RedisLimitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    RedisLimitException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
