package dev.inflight.latency;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.inflight.workload.Durations;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The delimiter, header and duration column of a table, detected from its first lines.
 *
 * @param tool the load tool that wrote it, if it is a supported one
 * @param headerLineCount the number of lines before the data, the header included
 * @param header the column names in lower case; empty for a plain list
 * @param hasCompleteHeader false for an inferred header, which names only the first columns
 */
record TableLayout(
        @Nullable LoadTool tool,
        char delimiter,
        int headerLineCount,
        List<String> header,
        int columnIndex,
        boolean hasCompleteHeader) {
    static final String SUPPORTED_DELIMITERS = "the delimiter must be a comma, semicolon, tab or vertical bar";

    private static final List<Character> DELIMITERS = List.of(',', ';', '\t', '|');
    /** JMeter's delimiter is configurable. It is the character after the first field of a header or a row. */
    private static final Pattern JMETER_DELIMITER =
            Pattern.compile("timeStamp([\\p{Punct}&&[^\"]])elapsed\\1|\\d{13}([\\p{Punct}&&[^\"]])\\d+\\2");

    private static final Pattern STARTS_WITH_NUMBER = Pattern.compile("[\\s\"]*[-+]?(\\.?\\d|NaN\\b|Infinity\\b)");
    private static final Pattern NOT_ALPHANUMERIC = Pattern.compile("[^a-z0-9]");
    private static final Pattern LAST_WORD = Pattern.compile("(\\p{L}+)[)\\]]?$");

    static TableLayout detect(List<String> firstLines, @Nullable String column) {
        for (int index = 0; index < firstLines.size(); index++) {
            String line = firstLines.get(index);
            int lineNumber = index + 1;
            Optional<TableLayout> layout = listDelimiters(line)
                    .map(delimiter -> matchLine(parseCells(line, delimiter), delimiter, lineNumber, column))
                    .flatMap(Optional::stream)
                    .max(Comparator.comparingInt(candidate -> candidate.header.size()));
            if (layout.isPresent()) {
                return layout.get();
            }
        }
        List<String> names = findWidestRow(firstLines);
        if (column != null) {
            throw new IllegalArgumentException("no column is named '" + column + "'" + describeColumns(names));
        }
        if (names.size() > 1 && !startsWithNumber(names.getFirst())) {
            throw new IllegalArgumentException("this is not a supported load tool's format; if each row is one call,"
                    + " name the column of its duration with --column, or as FILE#COLUMN" + describeColumns(names));
        }
        return createListLayout(firstLines);
    }

    static CsvReader.CsvReaderBuilder createCsvReader(char delimiter) {
        return CsvReader.builder()
                .fieldSeparator(delimiter)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .allowUnclosedQuote(false);
    }

    /** The unit at the end of the column's name, as in {@code latency_s} or {@code time (us)}. */
    Optional<Durations.Unit> findUnitInName() {
        Matcher word = LAST_WORD.matcher(header.isEmpty() ? "" : header.get(columnIndex));
        // "min" and "m" more often mean something else.
        return word.find()
                ? Durations.Unit.find(word.group(1)).filter(unit -> unit.compareTo(Durations.Unit.SECONDS) <= 0)
                : Optional.empty();
    }

    /** Removes the separators between the words of a lower-case column name. */
    static String normalizeName(String name) {
        return NOT_ALPHANUMERIC.matcher(name).replaceAll("");
    }

    /** The index of the first of the normalized {@code names} that the table has, or -1. */
    int findColumn(String... names) {
        List<String> normalized =
                header.stream().map(TableLayout::normalizeName).toList();
        return Stream.of(names)
                .mapToInt(normalized::indexOf)
                .filter(index -> index >= 0 && index != columnIndex)
                .findFirst()
                .orElse(-1);
    }

    private static Stream<Character> listDelimiters(String line) {
        Matcher jmeter = JMETER_DELIMITER.matcher(line);
        return jmeter.lookingAt()
                ? Stream.concat(
                        DELIMITERS.stream(),
                        Stream.of(Objects.requireNonNullElse(jmeter.group(1), jmeter.group(2))
                                .charAt(0)))
                : DELIMITERS.stream();
    }

    /** The layout if {@code cells} is a header, or the first row of a table without one. */
    private static Optional<TableLayout> matchLine(
            List<String> cells, char delimiter, int lineNumber, @Nullable String column) {
        List<String> inferred = LoadTool.inferHeader(cells);
        List<String> names = inferred.isEmpty()
                ? cells.stream().map(cell -> cell.toLowerCase(Locale.ROOT)).toList()
                : inferred;
        Optional<LoadTool> tool = LoadTool.findByHeader(names);
        Optional<String> durationName = Optional.ofNullable(column)
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .or(() -> tool.flatMap(
                        known -> names.stream().filter(known::isDurationColumn).findFirst()))
                .filter(names::contains);
        return durationName.map(name -> {
            if (names.indexOf(name) != names.lastIndexOf(name)) {
                throw new IllegalArgumentException("line " + lineNumber + ": two columns are named '" + name + "'");
            }
            int headerLineCount = inferred.isEmpty() ? lineNumber : lineNumber - 1;
            return new TableLayout(
                    tool.orElse(null), delimiter, headerLineCount, names, names.indexOf(name), inferred.isEmpty());
        });
    }

    /** One duration per line, after any title lines. */
    private static TableLayout createListLayout(List<String> firstLines) {
        int headerLineCount = 0;
        List<String> header = List.of();
        for (String line : firstLines) {
            if (startsWithNumber(line)) {
                break;
            }
            headerLineCount++;
            String title = line.replaceAll("[\",;]", " ").strip();
            header = title.isEmpty() ? header : List.of(title.toLowerCase(Locale.ROOT));
        }
        return new TableLayout(null, ',', headerLineCount, header, 0, true);
    }

    /** The most likely header: the first of the widest rows, if another row has several cells too. */
    private static List<String> findWidestRow(List<String> firstLines) {
        List<String> widest = List.of();
        int multiCellRowCount = 0;
        for (String line : firstLines) {
            boolean hasMultipleCells = false;
            for (char delimiter : DELIMITERS) {
                List<String> cells = parseCells(line, delimiter).stream()
                        .filter(cell -> !cell.isEmpty())
                        .toList();
                widest = cells.size() > widest.size() ? cells : widest;
                hasMultipleCells |= cells.size() > 1;
            }
            multiCellRowCount += hasMultipleCells ? 1 : 0;
        }
        return multiCellRowCount > 1 || widest.size() == 1 ? widest : List.of();
    }

    private static List<String> parseCells(String line, char delimiter) {
        try {
            return createCsvReader(delimiter).allowUnclosedQuote(true).ofCsvRecord(line).stream()
                    .flatMap(row -> row.getFields().stream())
                    .map(String::strip)
                    .toList();
        } catch (CsvParseException _) {
            // The line is a title, or its quoted cells are followed by another delimiter.
            return List.of();
        }
    }

    private static boolean startsWithNumber(String text) {
        return STARTS_WITH_NUMBER.matcher(text).lookingAt();
    }

    private static String describeColumns(List<String> names) {
        if (names.isEmpty() || startsWithNumber(names.getFirst())) {
            return "; the file has no header row";
        }
        List<String> shortNames =
                names.stream().limit(30).map(Durations::abbreviate).toList();
        return names.size() == 1
                ? "; the only column is " + shortNames.getFirst() + " (" + SUPPORTED_DELIMITERS + ")"
                : "; the columns are " + String.join(", ", shortNames);
    }
}
