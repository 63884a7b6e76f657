package dev.inflight.result;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a JMH result.
 *
 * @param settings the JDK, JMH and iteration settings that it was measured with
 * @param defect why its measurement cannot be trusted, or null
 */
public record Row(
        Key key,
        Metric primary,
        Map<String, Metric> secondary,
        Map<String, String> settings,
        @Nullable String defect) {
    public static final String BYTES = "gc.alloc.rate.norm";

    /** The methods of a {@code @Group} by name; empty for any other benchmark. */
    public Map<String, Metric> getMembers() {
        Map<String, Metric> members = new TreeMap<>(secondary);
        members.keySet().retainAll(GroupMembers.findMembers(this));
        return members;
    }

    public Optional<Metric> findMetric(String name) {
        return Optional.ofNullable(secondary.get(name));
    }
}
