package dev.inflight.run;

import dev.inflight.suite.BenchmarkCase;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Part {@code index}, from 1, of a run that is split {@code count} ways. */
public record Shard(int index, int count) {
    private static final Pattern FORMAT = Pattern.compile("([1-9]\\d{0,3})/([1-9]\\d{0,3})");

    public static Shard parse(String text) {
        Matcher parts = FORMAT.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(1)) > Integer.parseInt(parts.group(2))) {
            throw new IllegalArgumentException("--shard must be K/N with K from 1 to N, but was '" + text + "'");
        }
        return new Shard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
    }

    /** Assigns whole scenarios, so that contenders that are compared share a machine. */
    List<BenchmarkCase> selectRows(List<BenchmarkCase> rows) {
        List<String> scenarios = rows.stream()
                .map(BenchmarkCase::getScenarioKey)
                .distinct()
                .sorted()
                .toList();
        return rows.stream()
                .filter(row -> scenarios.indexOf(row.getScenarioKey()) % count == index - 1)
                .toList();
    }
}
