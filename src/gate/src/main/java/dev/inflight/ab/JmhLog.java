package dev.inflight.ab;

import dev.inflight.result.Key;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** What JMH printed. Only the log names a failed row: the JSON omits it. */
record JmhLog(List<String> lines) {
    /** The line that is inserted where a fork timed out. */
    static final String TIMEOUT_MARKER = "<the fork timed out>";

    private static final String BENCHMARK = "# Benchmark: ";
    private static final String PARAMETERS = "# Parameters: (";
    private static final Pattern FORK = Pattern.compile("# (Warmup )?Fork: ");
    private static final Pattern FAILURE = Pattern.compile("<failure|<forked VM failed|<binary link had failed");
    private static final Pattern CAUSE = Pattern.compile("FAILED |inflight: |Error|[\\w.$]+(Exception|Error)\\b");

    static boolean startsFork(String line) {
        return FORK.matcher(line).lookingAt();
    }

    /** Whether a line opens a row or a failure. */
    static boolean startsSection(String line) {
        return line.startsWith(BENCHMARK) || isFailure(line);
    }

    /** The reasons, by benchmark and parameters. */
    Map<String, String> getFailures() {
        Map<String, String> failures = new TreeMap<>();
        int end = lines.size();
        for (int start = end - 1; start >= 0; start--) {
            if (lines.get(start).startsWith(BENCHMARK)) {
                JmhLog row = new JmhLog(lines.subList(start, end));
                row.findFailure().ifPresent(reason -> failures.put(row.getRowName(), reason));
                end = start;
            }
        }
        return failures;
    }

    /** Why the run produced no row. */
    String getFailureReason() {
        return findFailure()
                .or(this::findCause)
                .or(() -> lines.stream().filter(line -> !line.isBlank()).reduce((earlier, later) -> later))
                .orElse("it printed nothing");
    }

    /**
     * The parameters of {@code rows} that {@code -p} can select. JMH omits control characters from a value in its JSON
     * but not in its log, so a value that the log lacks, or that makes two rows equal, is not the real one.
     */
    Set<String> findSelectableParameters(List<Key> rows) {
        String text = String.join("\n", lines);
        Set<String> names = new HashSet<>();
        rows.forEach(row -> names.addAll(row.params().keySet()));
        for (Key row : rows) {
            row.params().forEach((name, value) -> {
                Pattern assignment = Pattern.compile("[( ]" + Pattern.quote(name + " = " + value) + "[,)]");
                if (row.occurrence() > 1 || !assignment.matcher(text).find()) {
                    names.remove(name);
                }
            });
        }
        return names;
    }

    private String getRowName() {
        String name = lines.get(0).substring(BENCHMARK.length());
        if (lines.size() < 2 || !lines.get(1).startsWith(PARAMETERS)) {
            return name;
        }
        String parameters = lines.get(1).substring(PARAMETERS.length());
        return name + " " + parameters.replaceFirst("\\)$", "").replace(" = ", "=");
    }

    private Optional<String> findFailure() {
        for (int index = 0; index < lines.size(); index++) {
            String line = lines.get(index);
            if (isFailure(line)) {
                JmhLog tail = new JmhLog(lines.subList(index, lines.size()));
                String marker = line.substring(line.lastIndexOf('<') + 1).replaceAll("^failure: |>$", "");
                return Optional.of(
                        line.equals(TIMEOUT_MARKER) ? marker : tail.findCause().orElse(marker));
            }
        }
        return Optional.empty();
    }

    /** The line that names an exception. */
    private Optional<String> findCause() {
        return lines.stream().filter(line -> CAUSE.matcher(line).lookingAt()).findFirst();
    }

    private static boolean isFailure(String line) {
        return line.equals(TIMEOUT_MARKER) || FAILURE.matcher(line).find();
    }
}
