package dev.inflight.result;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the history that github-action-benchmark keeps, which has one score for each row and result. */
public final class DataJs {
    /** The parameter that names a row's suite in a file with several. No JMH parameter can have this name. */
    private static final String SUITE = "(suite)";

    private static final Pattern PARAMETERS_START = Pattern.compile(" \\( (?=\\{)");
    private static final Pattern THREADS = Pattern.compile("threads: (\\d{1,9})");

    private record Entry(String suite, JsonNode fields) {}

    private DataJs() {}

    /** Empty unless the row is from a file with several suites. */
    public static String getSuite(Key key) {
        return key.params().getOrDefault(SUITE, "");
    }

    /**
     * Returns the results, oldest first and named by commit. Entries of one commit are merged unless they repeat a row.
     *
     * @throws IllegalArgumentException naming the file and the cause
     */
    public static List<JmhResults> readResults(Path file, Consumer<String> warningListener) {
        List<Map.Entry<String, Map<Key, Row>>> runs = new ArrayList<>();
        Map<String, Map<Key, Row>> rowsByCommit = new HashMap<>();
        try {
            for (Entry entry : readEntries(file)) {
                String commit = entry.fields().at("/commit/id").asString("unknown");
                Map<Key, Row> rows = parseRows(entry, warningListener);
                Map<Key, Row> earlierRows = rowsByCommit.get(commit);
                if (earlierRows != null && rows.keySet().stream().noneMatch(earlierRows::containsKey)) {
                    earlierRows.putAll(rows);
                } else if (!rows.isEmpty()) {
                    rowsByCommit.put(commit, rows);
                    runs.add(Map.entry(commit, rows));
                }
            }
        } catch (IOException | JacksonException | IllegalArgumentException e) {
            throw JsonFiles.createReadError(file, e);
        }
        return runs.stream()
                .map(run -> new JmhResults(
                        run.getKey(), false, List.copyOf(run.getValue().values()), List.of()))
                .toList();
    }

    private static List<Entry> readEntries(Path file) throws IOException {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        // Skips the assignment to window.BENCHMARK_DATA.
        JsonNode suites =
                JsonFiles.MAPPER.readTree(text.replaceFirst("^[^{]*", "")).path("entries");
        if (!suites.isObject()) {
            throw new IllegalArgumentException("trend needs 2 to 20,000 results, or one data.js");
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

    private static Map<Key, Row> parseRows(Entry entry, Consumer<String> warningListener) {
        Map<Key, Row> rows = new LinkedHashMap<>();
        for (JsonNode bench : entry.fields().path("benches")) {
            double score = RowParser.parseNumber(bench.path("value"));
            Metric metric = new Metric(score, bench.path("unit").asString(""), List.of(score), List.of(), null);
            if (!metric.hasTimeUnit()) {
                warningListener.accept("rows in '" + metric.unit() + "' are skipped, since JMH has no such unit");
                continue;
            }
            // The file has no mode, and its older versions no parameters, so equal rows are matched in order.
            Key key = parseKey(bench, entry.suite(), metric.higherIsBetter() ? "thrpt" : "avgt");
            while (rows.containsKey(key)) {
                key = key.withOccurrence(key.occurrence() + 1);
            }
            String defect = Double.isFinite(score) && score > 0 ? null : RowParser.INVALID_SCORE;
            rows.put(key, new Row(key, metric, Map.of(), Map.of(), defect));
        }
        return rows;
    }

    private static Key parseKey(JsonNode bench, String suite, String mode) {
        String[] name = PARAMETERS_START.split(bench.path("name").asString(""), 2);
        var params = RowParser.parseParameters(JsonFiles.MAPPER.readTree(name.length > 1 ? name[1] : ""));
        if (!suite.isEmpty()) {
            params.put(SUITE, suite);
        }
        Matcher threads = THREADS.matcher(bench.path("extra").asString(""));
        return new Key(name[0], mode, threads.find() ? Integer.parseInt(threads.group(1)) : 1, params);
    }
}
