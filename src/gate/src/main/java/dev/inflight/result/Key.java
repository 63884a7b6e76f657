package dev.inflight.result;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.function.Predicate;

/**
 * The identity of a row.
 *
 * @param occurrence from 1, distinguishes rows whose parameters are equal in JMH's JSON, which omits control characters
 */
public record Key(String benchmark, String mode, int threads, SortedMap<String, String> params, int occurrence) {
    public Key(String benchmark, String mode, int threads, SortedMap<String, String> params) {
        this(benchmark, mode, threads, params, 1);
    }

    Key withOccurrence(int number) {
        return new Key(benchmark, mode, threads, params, number);
    }

    /** The benchmark's class, with its package. */
    public String getClassName() {
        return benchmark.substring(0, Math.max(0, benchmark.lastIndexOf('.')));
    }

    public String getMethod() {
        return benchmark.substring(benchmark.lastIndexOf('.') + 1);
    }

    /** The class and the method. */
    public String getShortName() {
        return benchmark.substring(getClassName().lastIndexOf('.') + 1);
    }

    /** Everything but the benchmark's name, for display. */
    public String getVariant() {
        List<String> parts = new ArrayList<>(List.of(mode));
        if (threads != 1) {
            parts.add(threads + " threads");
        }
        params.forEach((name, value) -> parts.add(name + "=" + HomeDirectoryRedactor.redact(value)));
        if (occurrence > 1) {
            parts.add("#" + occurrence);
        }
        return String.join(" ", parts);
    }

    /** A regular expression that matches only {@code benchmark}. */
    public static String toRegex(String benchmark) {
        return "^" + benchmark.replaceAll("[\\p{Punct}&&[^_]]", "\\\\$0") + "$";
    }

    /** JMH's options for this row's mode and threads, and the parameters whose names satisfy {@code isSelectable}. */
    public List<String> createOptions(Predicate<String> isSelectable) {
        List<String> options = new ArrayList<>(List.of("-bm", mode, "-t", String.valueOf(threads)));
        params.forEach((name, value) -> {
            // JMH splits the value of -p at commas, and drops an empty one.
            if (isSelectable.test(name) && !value.isEmpty() && !value.contains(",")) {
                options.addAll(List.of("-p", name + "=" + value));
            }
        });
        return options;
    }

    @Override
    public String toString() {
        return getShortName() + " " + getVariant();
    }
}
