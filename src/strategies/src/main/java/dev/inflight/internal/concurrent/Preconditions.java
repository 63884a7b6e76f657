package dev.inflight.internal.concurrent;

import java.time.Duration;

/** Checks of arguments, whose messages name the parameter and its value. */
public final class Preconditions {
    private Preconditions() {}

    public static long requireAtLeast(long minimum, String name, long value) {
        if (value < minimum) {
            throw new IllegalArgumentException(name + " must be at least " + minimum + ", but was " + value);
        }
        return value;
    }

    public static int requirePositive(String name, int value) {
        return (int) requireAtLeast(1, name, value);
    }

    public static long requirePositiveNanos(String name, Duration duration) {
        if (!duration.isPositive()) {
            throw new IllegalArgumentException(name + " must be positive, but was " + duration);
        }
        return Clock.toNanos(duration);
    }

    public static void checkArgument(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
