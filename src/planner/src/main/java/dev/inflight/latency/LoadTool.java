package dev.inflight.latency;

import dev.inflight.workload.Durations.Unit;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The load tools whose tables are supported: the columns that identify each, and the column of a call's duration. */
enum LoadTool {
    JMETER("JMeter's CSV", "elapsed", Unit.MILLISECONDS, "timestamp,label"),
    K6("k6's CSV", "metric_value", Unit.MILLISECONDS, "metric_name"),
    HEY("hey's CSV", "response-time", Unit.SECONDS, "dns+dialup"),
    OHA("oha's CSV", "request-duration", Unit.SECONDS, "dns+dialup"),
    APACHE_BENCH("ApacheBench's table", "ttime", Unit.MILLISECONDS, "starttime,ctime,dtime"),
    VEGETA("vegeta's CSV", "latency", Unit.NANOSECONDS, "timestamp,code,bytes_out,bytes_in");

    // Each matches the cells of a row, joined by commas.
    private static final Pattern JMETER_ROW = Pattern.compile("(?i)\\d{13},\\d+,.*,(text|bin|),(true|false)(,.*)?");
    private static final Pattern VEGETA_ROW = Pattern.compile("\\d{19},\\d{1,3},\\d+,\\d+,\\d+,.*");

    final String format;
    final String durationColumn;
    final Unit unit;
    private final String otherColumns;

    LoadTool(String format, String durationColumn, Unit unit, String otherColumns) {
        this.format = format;
        this.durationColumn = durationColumn;
        this.unit = unit;
        this.otherColumns = otherColumns;
    }

    static Optional<LoadTool> findByHeader(List<String> names) {
        List<String> keys = names.stream().map(TableLayout::normalizeName).toList();
        return Arrays.stream(values())
                .filter(tool -> Arrays.stream((tool.durationColumn + "," + tool.otherColumns).split(","))
                        .map(TableLayout::normalizeName)
                        .allMatch(keys::contains))
                .findFirst();
    }

    boolean isDurationColumn(String name) {
        return TableLayout.normalizeName(name).equals(TableLayout.normalizeName(durationColumn));
    }

    /** The first column names, if {@code cells} is a row of a tool that can omit the header; otherwise empty. */
    static List<String> inferHeader(List<String> cells) {
        if (cells.size() < 6) {
            return List.of();
        }
        String row = String.join(",", cells);
        if (JMETER_ROW.matcher(row).matches()) {
            return List.of("timestamp", "elapsed", "label", "responsecode", "responsemessage", "threadname");
        }
        return VEGETA_ROW.matcher(row).matches()
                ? List.of("timestamp", "code", "latency", "bytes_out", "bytes_in", "error")
                : List.of();
    }
}
