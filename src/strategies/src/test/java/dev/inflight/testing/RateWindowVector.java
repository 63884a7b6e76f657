package dev.inflight.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** One line of {@code rate-window-vectors.csv}, which every implementation of a budget must agree with. */
public record RateWindowVector(
        String name,
        long amount,
        long periodMillis,
        long burst,
        long estimatedWeight,
        long actualWeight,
        List<Step> steps) {
    /** For {@code @MethodSource}. */
    public static final String SOURCE = "dev.inflight.testing.RateWindowVector#readAll";

    /** Relative to any module in {@code src}. */
    private static final Path FILE = Path.of("../strategies/src/test/resources/rate-window-vectors.csv");

    public sealed interface Step {}

    /** A call that is ready at {@code readyMillis}, and is expected to start at {@code startMillis}. */
    public record Call(long readyMillis, long startMillis) implements Step {}

    public record AmountChange(long amount) implements Step {}

    public static List<RateWindowVector> readAll() throws IOException {
        return Files.readAllLines(FILE).stream()
                .filter(line -> !line.startsWith("#"))
                .map(RateWindowVector::parseLine)
                .toList();
    }

    public long getToleranceMillis() {
        return periodMillis / 100;
    }

    @Override
    public String toString() {
        return name;
    }

    private static RateWindowVector parseLine(String line) {
        String[] cells = line.split(", ", -1);
        long[] numbers = Arrays.stream(cells, 1, 6).mapToLong(Long::parseLong).toArray();
        List<Step> steps = Arrays.stream(cells[6].split(" ", -1))
                .map(RateWindowVector::parseStep)
                .toList();
        return new RateWindowVector(cells[0], numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], steps);
    }

    private static Step parseStep(String text) {
        if (text.startsWith("=")) {
            return new AmountChange(Long.parseLong(text.substring(1)));
        }
        String[] times = text.split(">", -1);
        return new Call(Long.parseLong(times[0]), Long.parseLong(times[1]));
    }
}
