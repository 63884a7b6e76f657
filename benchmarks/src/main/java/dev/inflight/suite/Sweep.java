package dev.inflight.suite;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Values for some parameters. Every combination runs, and the other parameters keep their default values. The key
 * {@link #METHOD} selects benchmark methods by name.
 */
public record Sweep(Map<String, List<String>> values) {
    public static final String METHOD = "method";

    /** Every combination of the parameters' default values. */
    public static final Sweep DEFAULTS = new Sweep(Map.of());

    public static Sweep over(String parameter, Object... values) {
        return DEFAULTS.and(parameter, values);
    }

    public static Sweep over(String parameter, List<String> values) {
        return DEFAULTS.and(parameter, values);
    }

    public Sweep and(String parameter, Object... parameterValues) {
        return and(
                parameter, Arrays.stream(parameterValues).map(String::valueOf).toList());
    }

    public Sweep and(String parameter, List<String> parameterValues) {
        Map<String, List<String>> merged = new HashMap<>(values);
        merged.put(parameter, parameterValues);
        return new Sweep(merged);
    }

    public boolean includesMethod(String method) {
        return values.getOrDefault(METHOD, List.of(method)).contains(method);
    }
}
