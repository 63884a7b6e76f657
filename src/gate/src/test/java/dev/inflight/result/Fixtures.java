package dev.inflight.result;

import dev.inflight.gate.Gate;
import dev.inflight.gate.Threshold;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Small JMH files. */
public final class Fixtures {
    private Fixtures() {}

    public static Gate createGate(double thresholdPercent) {
        return new Gate(new Threshold(thresholdPercent), List.of(), List.of(), false);
    }

    /** An entry with one iteration per fork. */
    public static String entry(String method, String unit, double... forks) {
        return """
                {"benchmark": "a.B.%s", "mode": "%s", "threads": 1, "forks": %d, "measurementIterations": 1,
                 "jdkVersion": "17", "primaryMetric": %s, "secondaryMetrics": {}}""".formatted(method, unit.startsWith("ops") ? "thrpt" : "avgt", forks.length, metric(unit, forks));
    }

    /** The entry {@code m} in three forks, given as JSON arrays of their iterations. */
    public static String iterations(String unit, String forks) {
        return entry("m", unit, 1, 1, 1).replace("[1.0], [1.0], [1.0]", forks);
    }

    public static void record(Path results, String fields) {
        write(RunRecord.getPathFor(results), "{\"formatVersion\": 1, " + fields + "}");
    }

    public static String metric(String unit, double... forks) {
        return "{\"score\": %s, \"scoreError\": \"NaN\", \"scoreUnit\": \"%s\", \"rawData\": [%s]}"
                .formatted(
                        Arrays.stream(forks).average().orElseThrow(),
                        unit,
                        Arrays.stream(forks).mapToObj(fork -> "[" + fork + "]").collect(Collectors.joining(", ")));
    }

    public static String with(String entry, String fields) {
        return entry.replace("\"secondaryMetrics\": {}", fields);
    }

    public static Path file(Path file, String... entries) {
        return write(file, "[" + String.join(",\n", entries) + "]");
    }

    private static Path write(Path file, String text) {
        try {
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
