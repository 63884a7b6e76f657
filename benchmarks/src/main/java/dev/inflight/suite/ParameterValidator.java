package dev.inflight.suite;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Rejects a parameter value before the run starts, where it would otherwise fail in a fork minutes later. */
@FunctionalInterface
public interface ParameterValidator {
    /** Returns the error message if {@code value} is invalid. */
    Optional<String> findError(String parameter, String value);

    static ParameterValidator oneOf(List<String> values) {
        return (parameter, value) -> values.contains(value)
                ? Optional.empty()
                : formatError(parameter, "one of " + String.join(", ", values), value);
    }

    /** Accepts the integers from 1 to {@code maximum}. */
    static ParameterValidator countUpTo(int maximum) {
        return (parameter, value) -> value.matches("[1-9]\\d{0,9}") && Long.parseLong(value) <= maximum
                ? Optional.empty()
                : formatError(parameter, "a whole number from 1 to " + maximum, value);
    }

    /** Accepts the values for which {@code parser} throws no {@link IllegalArgumentException}. */
    static ParameterValidator parsedBy(Consumer<String> parser) {
        return (_, value) -> {
            try {
                parser.accept(value);
                return Optional.empty();
            } catch (IllegalArgumentException e) {
                return Optional.of(String.valueOf(e.getMessage()));
            }
        };
    }

    private static Optional<String> formatError(String parameter, String expected, String value) {
        return Optional.of(parameter + " must be " + expected + ", but was '" + value + "'");
    }
}
