package dev.inflight.suite;

import dev.inflight.contender.Contender;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One row: a benchmark method with one value for each parameter.
 *
 * @param benchmark the method's qualified name
 */
public record BenchmarkCase(BenchmarkDescriptor descriptor, String benchmark, SortedMap<String, String> params) {
    public static final String CONTENDER = "contender";

    /** The conventional name of a class's only benchmark method, which titles omit. */
    private static final String DEFAULT_METHOD = "job";

    public String getMethod() {
        return benchmark.substring(benchmark.lastIndexOf('.') + 1);
    }

    /** Returns the parameter {@code contender}, or the method name if there is no such parameter. */
    public String getContenderId() {
        return params.getOrDefault(CONTENDER, getMethod());
    }

    /** Returns empty unless the contender is a constant of {@link Contender}. */
    public Optional<Contender> findContender() {
        return descriptor.usesContenderRegistry() ? Contender.find(getContenderId()) : Optional.empty();
    }

    public String getLabel() {
        String id = getContenderId();
        return findContender()
                .map(Contender::getLabel)
                .orElse(descriptor.formatParameter(CONTENDER, id).orElse(id));
    }

    public String getParam(String name) {
        return Objects.requireNonNull(params.get(name), name);
    }

    public int getIntParam(String name) {
        return Integer.parseInt(getParam(name));
    }

    /** Returns the method name if it distinguishes scenarios, and not contenders. */
    public Optional<String> findScenarioMethod() {
        return Optional.of(getMethod())
                .filter(method -> params.containsKey(CONTENDER) && !method.equals(DEFAULT_METHOD));
    }

    /** Returns a key that is equal for the rows that are ranked against each other. */
    public String getScenarioKey() {
        return descriptor.getRankingDescriptor().getClassName() + " " + formatConditions();
    }

    public BenchmarkCase withParam(String name, String value) {
        SortedMap<String, String> changed = new TreeMap<>(params);
        changed.put(name, value);
        return new BenchmarkCase(descriptor, benchmark, changed);
    }

    @Override
    public String toString() {
        return descriptor.getClassName() + " " + getContenderId() + " " + formatConditions();
    }

    private String formatConditions() {
        return params.entrySet().stream()
                .filter(param -> !param.getKey().equals(CONTENDER))
                .map(Map.Entry::toString)
                .collect(Collectors.joining(
                        " ", findScenarioMethod().map(method -> method + " ").orElse(""), ""));
    }
}
