package dev.inflight.result;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the history that github-action-benchmark keeps, which has one score for each row and result. */
public final class DataJs {
    /** The parameter that names a row's suite in a file with several. No JMH parameter can have this name. */
    private static final String SUITE = "(suite)";

    private static final Pattern NAME_AND_PARAMETERS = Pattern.compile("(?s)(.*?) \\( (\\{.*}) \\)");
    private static final Pattern THREADS = Pattern.compile("threads: (\\d{1,9})");

    private record Entry(String suite, JsonNode fields) {}

    private DataJs() {}

    /** Empty unless the row is from a file with several suites. */
    public static String getSuite(Key key) {
        return key.params().getOrDefault(SUITE, "");
    }

    /**
     * Returns the results, oldest first. Entries of one commit form one result unless they repeat a row.
     *
     * @throws IllegalArgumentException naming the file and the cause
     */
    public static List<JmhResults> readResults(Path file, Consumer<String> warningListener) {
        try {
            List<JmhResults> results = new ArrayList<>();
            Map<String, List<Row>> rowsByCommit = new HashMap<>();
            Set<String> otherUnits = new TreeSet<>();
            for (Entry entry : readEntries(file)) {
                List<Row> rows = parseRows(entry);
                rows.stream()
                        .map(Row::primary)
                        .filter(metric -> !metric.hasTimeUnit())
                        .forEach(metric -> otherUnits.add(metric.unit()));
                rows.removeIf(row -> !row.primary().hasTimeUnit());
                String commit = entry.fields().at("/commit/id").asString("unknown");
                List<Row> earlierRows = rowsByCommit.get(commit);
                if (earlierRows != null && Collections.disjoint(getKeys(earlierRows), getKeys(rows))) {
                    earlierRows.addAll(rows);
                } else if (!rows.isEmpty()) {
                    rowsByCommit.put(commit, rows);
                    RunRecord run = new RunRecord(true, 1, 1, 1, Map.of("commit", commit), Map.of(), Map.of());
                    results.add(new JmhResults(
                            HomeDirectoryRedactor.redact(file + " at " + commit), false, rows, List.of(run)));
                }
            }
            if (!otherUnits.isEmpty()) {
                String cause = "JMH has no unit '" + String.join("' or '", otherUnits) + "'";
                if (results.isEmpty()) {
                    throw new IllegalArgumentException(cause);
                }
                warningListener.accept("some rows are skipped, since " + cause);
            }
            return results;
        } catch (IOException | JacksonException | IllegalArgumentException e) {
            throw JsonFiles.createReadError(file, e);
        }
    }

    private static List<Entry> readEntries(Path file) throws IOException {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        // Skips the assignment to window.BENCHMARK_DATA.
        int start = text.indexOf('{');
        JsonNode suites = JsonFiles.MAPPER
                .readTree(start < 0 ? "" : text.substring(start))
                .path("entries");
        if (!suites.isObject()) {
            throw new IllegalArgumentException(
                    "trend needs 2 to 20,000 results or one data.js, but this is no data.js");
        }
        return suites.propertyStream()
                .flatMap(suite -> suite.getValue()
                        .valueStream()
                        .map(fields -> new Entry(suites.size() > 1 ? suite.getKey() : "", fields)))
                // Some workflows store each entry twice, which would halve the apparent noise.
                .distinct()
                .sorted(Comparator.comparingLong(
                        entry -> entry.fields().path("date").asLong(0)))
                .toList();
    }

    private static List<Row> parseRows(Entry entry) {
        List<Row> rows = new ArrayList<>();
        Map<Key, Integer> occurrences = new HashMap<>();
        for (JsonNode bench : entry.fields().path("benches")) {
            String name = bench.path("name").asString("");
            SortedMap<String, String> params = new TreeMap<>();
            Matcher parts = NAME_AND_PARAMETERS.matcher(name);
            if (parts.matches()) {
                name = parts.group(1);
                params = RowParser.parseParameters(JsonFiles.MAPPER.readTree(parts.group(2)));
            }
            if (!entry.suite().isEmpty()) {
                params.put(SUITE, entry.suite());
            }
            double score = RowParser.parseNumber(bench.path("value"));
            Metric metric = new Metric(score, bench.path("unit").asString(""), List.of(score), List.of(), null);
            Matcher threads = THREADS.matcher(bench.path("extra").asString(""));
            // The file has no mode, and its older versions no parameters, so equal rows are matched in order.
            Key key = new Key(
                    name,
                    metric.higherIsBetter() ? "thrpt" : "avgt",
                    threads.find() ? Integer.parseInt(threads.group(1)) : 1,
                    params);
            String defect = Double.isFinite(score) && score > 0 ? null : RowParser.INVALID_SCORE;
            rows.add(new Row(
                    key.withOccurrence(occurrences.merge(key, 1, Integer::sum)), metric, Map.of(), Map.of(), defect));
        }
        return rows;
    }

    private static Set<Key> getKeys(List<Row> rows) {
        return rows.stream().map(Row::key).collect(Collectors.toSet());
    }
}
