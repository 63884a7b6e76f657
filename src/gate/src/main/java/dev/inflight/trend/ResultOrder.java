package dev.inflight.trend;

import dev.inflight.result.JmhResults;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Restores the chronological order of results that a shell has listed alphabetically. Any other order is the user's. */
final class ResultOrder {
    /** Requires a letter, to tell it from a date. */
    private static final Pattern HASH = Pattern.compile("(?<!\\p{Alnum})(?=\\d*[a-f])[0-9a-f]{7,}(?!\\p{Alnum})");

    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private ResultOrder() {}

    /**
     * Sorts by the dates in the run records if every result has one, and then by the numbers in the names.
     *
     * @throws IllegalArgumentException if commit hashes are all that tells the results apart
     */
    static List<Path> sortPaths(List<Path> paths, Consumer<String> warningListener) {
        List<String> names = paths.stream().map(Path::toString).toList();
        // Outside the C locale, a shell ignores case and punctuation.
        if (!isSorted(names, name -> name)
                && !isSorted(names, name -> name.replaceAll("\\P{Alnum}", "").toLowerCase(Locale.ROOT))) {
            return paths;
        }
        List<String> hashes = HASH.matcher(String.join(" ", names))
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
        // A hash can consist of digits, so it is the last word with the length of the others.
        String hash = hashes.size() < 2
                ? "()"
                : "(.*)(?<!\\p{Alnum})[0-9a-f]{" + hashes.getLast().length() + "}(?!\\p{Alnum})";
        Map<Path, String> dates = readDates(paths);
        Function<Path, String> getKey = path ->
                dates.getOrDefault(path, "") + " " + padNumbers(path.toString().replaceFirst(hash, "$1"));
        Map<String, List<Path>> pathsByKey = new TreeMap<>(paths.stream().collect(Collectors.groupingBy(getKey)));
        if (hashes.size() > 1
                && pathsByKey.keySet().stream()
                                .map(key -> key.replaceAll("\\D", ""))
                                .distinct()
                                .count()
                        == 1) {
            throw new IllegalArgumentException(
                    "the results are in the alphabetical order of their commit hashes, and no"
                            + " run record tells which is older; list them oldest first, or start each name with a date");
        } else if (hashes.size() > 1 && pathsByKey.size() < paths.size()) {
            warningListener.accept("the order of some results is unknown, since only their commit hashes differ");
        }
        List<Path> sorted = pathsByKey.values().stream().flatMap(List::stream).toList();
        if (!sorted.equals(paths)) {
            warningListener.accept("the results were given alphabetically, and are ordered by "
                    + (dates.isEmpty() ? "the numbers in their names" : "the dates in their run records"));
        }
        return sorted;
    }

    private static boolean isSorted(List<String> names, Function<String, String> getKey) {
        return names.equals(names.stream().sorted(Comparator.comparing(getKey)).toList());
    }

    private static String padNumbers(String name) {
        return NUMBER.matcher(name)
                .replaceAll(number -> "%20s".formatted(number.group()).replace(' ', '0'));
    }

    /** Empty unless every readable result has a date. */
    private static Map<Path, String> readDates(List<Path> paths) {
        Map<Path, String> dates = new HashMap<>();
        for (Path path : paths) {
            try {
                Map<String, String> environment = JmhResults.read(path).getEnvironment();
                if (!environment.containsKey("date")) {
                    return Map.of();
                }
                dates.put(path, environment.get("date") + environment.getOrDefault("time", ""));
            } catch (IllegalArgumentException _) {
                // History reports an unreadable result.
            }
        }
        return Map.copyOf(dates);
    }
}
