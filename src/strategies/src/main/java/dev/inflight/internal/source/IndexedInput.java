package dev.inflight.internal.source;

import org.jspecify.annotations.Nullable;

/** An input that has been read, and its index in input order. */
public record IndexedInput(long index, @Nullable Object input) {}
