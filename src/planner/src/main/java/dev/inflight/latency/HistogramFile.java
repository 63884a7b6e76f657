package dev.inflight.latency;

import dev.inflight.workload.Durations;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file with one or more of HdrHistogram's percentile tables. wrk2's "Recorded Latency" runs from a request's scheduled
 * start, so it includes the wait for a free connection. The plan simulates that wait itself, and prefers the uncorrected
 * table.
 */
final class HistogramFile {
    private static final Pattern HEADER =
            Pattern.compile("(?i)[\\h\"]*Value(?:\\((\\p{L}+)\\))?[\\h,;\"]+Percentile[\\h,;\"]+TotalCount.*");
    private static final Pattern WRK2_TITLE = Pattern.compile("HdrHistogram\\W+(Recorded|Uncorrected)\\hLatency");
    private static final Pattern WRK2_FAILURES = Pattern.compile("Non-2xx or 3xx responses: \\d+|Socket errors: .*");

    private enum TableType {
        PLAIN,
        RECORDED,
        UNCORRECTED
    }

    private final Durations.@Nullable Unit unitOption;
    private final List<String> notes = new ArrayList<>();

    private @Nullable HistogramTable selected;
    private TableType selectedType = TableType.PLAIN;
    /** The type of the table whose header comes next. */
    private TableType nextType = TableType.PLAIN;

    private boolean isInSelectedTable;
    private boolean hasSkippedTable;

    private HistogramFile(Durations.@Nullable Unit unitOption) {
        this.unitOption = unitOption;
    }

    static boolean isHeader(String line) {
        return HEADER.matcher(line).matches();
    }

    static LatencyProfile read(BufferedReader reader, Durations.@Nullable Unit unitOption) throws IOException {
        HistogramFile file = new HistogramFile(unitOption);
        LineReader.forEachLine(reader, file::parseLine);
        return file.buildProfile();
    }

    private void parseLine(String line) {
        Matcher header = HEADER.matcher(line);
        Matcher title = WRK2_TITLE.matcher(line);
        Matcher failures = WRK2_FAILURES.matcher(line);
        if (header.matches()) {
            startTable(header.group(1) == null ? "ms" : header.group(1));
        } else if (title.find()) {
            nextType = title.group(1).equals("Recorded") ? TableType.RECORDED : TableType.UNCORRECTED;
        } else if (failures.find() && isInSelectedTable) {
            notes.add("The file reports '" + Durations.abbreviate(failures.group())
                    + "'. The table has no statuses, so it may include throttled responses and omit timeouts.");
        } else if (selected != null && isInSelectedTable) {
            selected.parseLine(line);
        }
    }

    /** Selects the first table, or the uncorrected table of the same wrk2 run. */
    private void startTable(String headerUnit) {
        isInSelectedTable = selected == null
                || (!hasSkippedTable && selectedType == TableType.RECORDED && nextType == TableType.UNCORRECTED);
        if (isInSelectedTable) {
            selected = new HistogramTable(unitOption != null ? unitOption : Durations.Unit.parse(headerUnit));
            selectedType = nextType;
        } else {
            hasSkippedTable = true;
        }
        nextType = TableType.PLAIN;
    }

    private LatencyProfile buildProfile() {
        if (selected == null || (nextType == TableType.UNCORRECTED && !hasSkippedTable)) {
            throw new IllegalArgumentException(HistogramTable.TRUNCATED);
        }
        if (hasSkippedTable) {
            notes.add("The file contains several measurements, and only the first was read.");
        }
        return switch (selectedType) {
            case PLAIN -> selected.buildProfile("an HdrHistogram percentile table", notes);
            case RECORDED ->
                selected.buildProfile("wrk2's recorded latency", notes)
                        .withNote("wrk2's recorded latency includes each request's wait from its scheduled start, so"
                                + " it overstates a call's duration if wrk2 fell behind its rate. Run wrk2 with"
                                + " --u_latency to get the uncorrected table.");
            case UNCORRECTED ->
                selected.buildProfile("wrk2's uncorrected latency", notes)
                        .withNote("wrk2's recorded latency was not used: it includes each request's wait from its"
                                + " scheduled start, which the plan simulates itself.");
        };
    }
}
