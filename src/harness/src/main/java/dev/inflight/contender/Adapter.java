package dev.inflight.contender;

import java.util.List;
import java.util.Optional;

/** Creates a contender's {@link Runner}. */
@FunctionalInterface
interface Adapter {
    Runner open(Settings settings);

    default List<String> getJvmOptions() {
        return List.of();
    }

    default Optional<String> findSkipReason() {
        return Optional.empty();
    }
}
