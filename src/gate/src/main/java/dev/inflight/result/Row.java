package dev.inflight.result;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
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
        Map<String, Metric> members = new LinkedHashMap<>();
        GroupMembers.findMembers(this)
                .forEach(name -> members.put(name, findMetric(name).orElseThrow()));
        return members;
    }

    public Optional<Metric> findMetric(String name) {
        return Optional.ofNullable(secondary.get(name));
    }
}
