package dev.inflight.internal.sink;

import org.jspecify.annotations.Nullable;

/** An input with its value or, if {@code error} is not null, its error. */
public record InputOutcome<R extends @Nullable Object>(
        long index,
        @Nullable Object input,
        @Nullable R value,
        @Nullable Throwable error) {}
