package dev.inflight.latency;

import de.siegmar.fastcsv.reader.CsvRecord;
import dev.inflight.workload.Durations;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringReader;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.input.SequenceReader;
import org.jspecify.annotations.Nullable;

/** A table with one request per row. */
final class SampleTable {
    private static final Pattern AMBIGUOUS_COMMA = Pattern.compile("[1-9]\\d{0,2},\\d{3}(?!\\d).*");
    private static final Pattern SUMMARY_LABEL =
            Pattern.compile("(?i)\\s*((grand |sub)?totals?|sum|average|mean):?\\s*");
    private static final Pattern OTHER_DELIMITER = Pattern.compile("[\\p{Punct}&&[^-+.,]]|\\s\\d");
    private static final Pattern K6_METADATA_ENTRY = Pattern.compile("([^&=]+)=([^&]*)");

    private final TableLayout layout;
    private final Durations.Unit unit;
    private final SampleCollector samples = new SampleCollector();
    private final JmeterRows jmeterRows = new JmeterRows();
    private final K6Requests k6Requests = new K6Requests();
    private final Map<String, Integer> columnIndexes = new HashMap<>();

    // Each is -1 if the table lacks it.
    private final int statusColumn;
    private final int errorColumn;

    private SampleTable(TableLayout layout, Durations.Unit unit) {
        this.layout = layout;
        this.unit = unit;
        statusColumn = layout.findColumn(
                "responsecode",
                "statuscode",
                "httpstatus",
                "httpstatuscode",
                "httpcode",
                "responsestatus",
                "status",
                "code",
                "outcome",
                "result",
                "success");
        errorColumn = layout.findColumn("responsemessage", "error", "errormessage", "exception");
    }

    static LatencyProfile read(BufferedReader reader, TableLayout layout, Durations.@Nullable Unit unitOption)
            throws IOException {
        LoadTool tool = layout.tool();
        Optional<Durations.Unit> knownUnit = Optional.ofNullable(unitOption)
                .or(() -> tool == null ? layout.findUnitInName() : Optional.of(tool.unit));
        SampleTable table = new SampleTable(layout, knownUnit.orElse(Durations.Unit.MILLISECONDS));
        table.skipHeaderLines(reader);
        // Empty lines replace the header, so that the CSV reader's line numbers are the file's.
        for (CsvRecord row : TableLayout.createCsvReader(layout.delimiter())
                .ofCsvRecord(new SequenceReader(new StringReader("\n".repeat(layout.headerLineCount())), reader))) {
            try {
                table.addRow(row);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("line " + row.getStartingLineNumber() + ": " + e.getMessage(), e);
            }
        }
        table.k6Requests.drainTo(table.samples);
        table.addCaveats();
        LatencyProfile profile = table.samples.buildProfile(table.unit, table.describeFormat());
        return knownUnit.isEmpty() && profile.latency().getMillisAt(0.5) < 1
                ? profile.withNote("Most calls are under 1 ms. If the file's numbers are seconds, add --unit s.")
                : profile;
    }

    private void skipHeaderLines(BufferedReader reader) throws IOException {
        for (int lineNumber = 1; lineNumber <= layout.headerLineCount(); lineNumber++) {
            String line = reader.readLine();
            boolean isHeader = lineNumber == layout.headerLineCount()
                    && layout.hasCompleteHeader()
                    && layout.header().size() > 1;
            if (line != null && !line.isBlank() && !isHeader) {
                samples.excludeRow("text before the data");
            }
        }
    }

    private void addRow(CsvRecord row) {
        if (isBlankFrom(row, 0)) {
            return;
        }
        if (layout.hasCompleteHeader()
                && !isBlankFrom(row, Math.max(1, layout.header().size()))) {
            throw new IllegalArgumentException("'" + Durations.abbreviate(String.join(",", row.getFields()))
                    + "' has more cells than the header; write numbers with a decimal point and no separators,"
                    + " and give a table a header row");
        }
        String duration = getCell(row, layout.columnIndex());
        if (isSummaryLabel(row.getField(0))) {
            samples.excludeRow("a spreadsheet's total or average");
        } else if (row.getFieldCount() <= layout.columnIndex()
                || (layout.tool() != null && row.getFieldCount() <= Math.max(statusColumn, errorColumn))) {
            throw new IllegalArgumentException("the row is truncated");
        } else if (layout.tool() == LoadTool.K6 && !getCell(row, "metricname").equals(K6Requests.METRIC)) {
            samples.excludeRow("metrics other than " + K6Requests.METRIC);
        } else if (layout.tool() == LoadTool.JMETER && JmeterRows.isTransaction(getCell(row, errorColumn))) {
            samples.excludeRow(JmeterRows.TRANSACTIONS);
        } else if (duration.isEmpty()) {
            samples.excludeRow("no value in the column");
        } else {
            addRequest(row, parseMillis(duration));
        }
    }

    private void addRequest(CsvRecord row, double millis) {
        String status = getCell(row, statusColumn);
        String error = getCell(row, errorColumn);
        switch (layout.tool()) {
            case null -> samples.addCall(millis, status, error);
            case JMETER -> {
                if (jmeterRows.isSubResult(
                        getCell(row, "threadname"), getCell(row, "label"), getCell(row, "timestamp"), millis)) {
                    samples.excludeRow(JmeterRows.SUB_RESULTS);
                } else {
                    samples.addCall(millis, status, error);
                }
            }
            case K6 -> k6Requests.addRequest(millis, name -> getK6Tag(row, name));
            default -> samples.addCall(millis, RequestStatus.classifyHttp(status, error));
        }
    }

    private String getK6Tag(CsvRecord row, String name) {
        String value = getCell(row, name);
        String metadata = value.isEmpty() ? getCell(row, "metadata") : "";
        for (Matcher entry = K6_METADATA_ENTRY.matcher(metadata); entry.find(); ) {
            if (entry.group(1).equals(name)) {
                return entry.group(2);
            }
        }
        return value;
    }

    private String getCell(CsvRecord row, String columnName) {
        return getCell(row, columnIndexes.computeIfAbsent(columnName, layout::findColumn));
    }

    private static String getCell(CsvRecord row, int columnIndex) {
        return columnIndex < 0 || columnIndex >= row.getFieldCount()
                ? ""
                : row.getField(columnIndex).replace('\u00a0', ' ').strip();
    }

    private static boolean isSummaryLabel(String firstCell) {
        return !firstCell.isEmpty()
                && !Character.isDigit(firstCell.charAt(0))
                && SUMMARY_LABEL.matcher(firstCell).matches();
    }

    private double parseMillis(String cell) {
        String number = normalizeDecimalPoint(cell);
        try {
            return Durations.parseMillis(number, unit);
        } catch (IllegalArgumentException e) {
            boolean mayBeTable =
                    layout.header().size() < 2 && OTHER_DELIMITER.matcher(cell).find();
            throw mayBeTable
                    ? new IllegalArgumentException(
                            e.getMessage() + "; a table needs a header row, and " + TableLayout.SUPPORTED_DELIMITERS, e)
                    : e;
        }
    }

    private String normalizeDecimalPoint(String cell) {
        if (layout.tool() == LoadTool.JMETER
                && cell.contains(".")
                && !cell.matches("\\d+\\.(0{1,2}|\\d+[eE]\\+?\\d+)")) {
            throw new IllegalArgumentException("JMeter writes whole milliseconds, but this is '"
                    + Durations.abbreviate(cell) + "'; write it without separators");
        }
        if (cell.indexOf(',') < 0) {
            return cell;
        }
        if (AMBIGUOUS_COMMA.matcher(cell).matches() || cell.contains(".")) {
            throw new IllegalArgumentException("the comma in '" + Durations.abbreviate(cell)
                    + "' may mark thousands or decimals; write numbers with a decimal point and no separators");
        }
        return cell.replace(',', '.');
    }

    private static boolean isBlankFrom(CsvRecord row, int firstIndex) {
        for (int index = firstIndex; index < row.getFieldCount(); index++) {
            if (!row.getField(index).isBlank()) {
                return false;
            }
        }
        return true;
    }

    private void addCaveats() {
        LoadTool tool = layout.tool();
        if (tool != null && !tool.isDurationColumn(getColumnName())) {
            samples.addNote("In " + tool.format + ", a call's total time is in the column " + tool.durationColumn
                    + ", not " + getColumnName() + ".");
        }
        if (tool != null && unit != tool.unit) {
            samples.addNote(tool.format + " is written in " + tool.unit.getSymbol() + ", but was read with --unit "
                    + unit.getSymbol() + ".");
        }
        if (tool == LoadTool.HEY || tool == LoadTool.OHA) {
            samples.addNote(
                    tool.format + " has no row for a call that timed out. If some did, the job will take longer.");
        }
        if (tool == LoadTool.APACHE_BENCH) {
            samples.addNote(tool.format + " has no statuses, so throttled responses count as calls. If its summary"
                    + " shows \"Non-2xx responses\", the job may take longer.");
        }
        int weightColumn = layout.findColumn("count", "frequency", "percentile", "quantile");
        if (weightColumn >= 0) {
            samples.addNote("Each row was read as one call, and the column "
                    + layout.header().get(weightColumn) + " was not used.");
        }
    }

    private String getColumnName() {
        return layout.header().get(layout.columnIndex());
    }

    private String describeFormat() {
        LoadTool tool = layout.tool();
        if (tool == null) {
            return layout.header().size() > 1 ? "a CSV, column " + getColumnName() : "a list of durations";
        }
        return tool.format + (tool == LoadTool.K6 ? ", metric " + K6Requests.METRIC : ", column " + getColumnName());
    }
}
