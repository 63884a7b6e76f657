package dev.inflight.trend;

import dev.inflight.result.JmhResults;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Restores the chronological order of results that a shell has listed alphabetically. Any other order is the user's. */
final class ResultOrder {
    private static final Pattern SEPARATOR = Pattern.compile("\\P{Alnum}+");
    /** Requires a letter, to tell it from a date. */
    private static final Pattern HASH = Pattern.compile("(?=.*[a-f])[0-9a-f]{7,}");

    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private ResultOrder() {}

    /**
     * Sorts by the dates in the run records if every result has one, and then by the numbers in the names.
     *
     * @throws IllegalArgumentException if commit hashes are all that tells the results apart
     */
    static List<Path> sortPaths(List<Path> paths, Consumer<String> warningListener) {
        // Outside the C locale, a shell ignores case and punctuation.
        if (!isSorted(paths, Path::toString) && !isSorted(paths, path -> String.join("", splitWords(path)))) {
            return paths;
        }
        List<String> firstWords = splitWords(paths.getFirst());
        Set<Integer> hashIndexes = paths.stream()
                .map(ResultOrder::splitWords)
                .flatMap(words -> IntStream.range(0, Math.min(words.size(), firstWords.size()))
                        .filter(index -> !words.get(index).equals(firstWords.get(index)))
                        .filter(index -> isHash(words.get(index)) || isHash(firstWords.get(index)))
                        .boxed())
                .collect(Collectors.toSet());
        Map<Path, String> dates = readDates(paths);
        Map<Path, String> keys = new HashMap<>();
        paths.forEach(path -> keys.put(path, dates.getOrDefault(path, "") + " " + normalizeName(path, hashIndexes)));
        long distinctCount = keys.values().stream()
                .map(key -> key.replaceAll("\\D", ""))
                .distinct()
                .count();
        if (!hashIndexes.isEmpty() && distinctCount == 1) {
            throw new IllegalArgumentException(
                    "the results are in the alphabetical order of their commit hashes, and no run"
                            + " record tells which is older; list them oldest first, or start each name with a date or a number");
        } else if (!hashIndexes.isEmpty() && distinctCount < keys.size()) {
            warningListener.accept("the order of some results is unknown, since only their commit hashes differ");
        }
        List<Path> sorted = paths.stream()
                .sorted(Comparator.comparing(path -> keys.getOrDefault(path, "")))
                .toList();
        if (!sorted.equals(paths)) {
            warningListener.accept("the results were given alphabetically, and are ordered by "
                    + (dates.isEmpty() ? "the numbers in their names" : "the dates in their run records"));
        }
        return sorted;
    }

    private static boolean isSorted(List<Path> paths, Function<Path, String> getName) {
        List<String> names = paths.stream().map(getName).toList();
        return names.equals(names.stream().sorted().toList());
    }

    private static List<String> splitWords(Path path) {
        return List.of(SEPARATOR.split(path.toString().toLowerCase(Locale.ROOT), -1));
    }

    private static boolean isHash(String word) {
        return HASH.matcher(word).matches();
    }

    /** Omits the hashes and pads each number, so that the strings compare numerically. */
    private static String normalizeName(Path path, Set<Integer> hashIndexes) {
        List<String> words = splitWords(path);
        String name = IntStream.range(0, words.size())
                .filter(index -> !hashIndexes.contains(index))
                .mapToObj(words::get)
                .collect(Collectors.joining(" "));
        return NUMBER.matcher(name)
                .replaceAll(number -> "%20s".formatted(number.group()).replace(' ', '0'));
    }

    /** Empty unless every readable result has a date. */
    private static Map<Path, String> readDates(List<Path> paths) {
        Map<Path, String> dates = new HashMap<>();
        for (Path path : paths) {
            Map<String, String> environment;
            try {
                environment = JmhResults.read(path).getEnvironment();
            } catch (IllegalArgumentException _) {
                // History reports it.
                continue;
            }
            if (!environment.containsKey("date")) {
                return Map.of();
            }
            dates.put(path, environment.get("date") + environment.getOrDefault("time", ""));
        }
        return dates;
    }
}
