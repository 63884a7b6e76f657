package dev.inflight.result;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The rows of a JMH result file, or of a directory of them. */
public record JmhResults(String name, boolean isDirectory, List<Row> rows, List<RunRecord> runs) {
    private static final long MAX_BYTES = 1L << 30;
    private static final int MAX_ROWS = 100_000;

    /**
     * Reads a file, or every result in a directory and below it.
     *
     * @throws IllegalArgumentException naming the file and the cause
     */
    public static JmhResults read(Path path) {
        List<Row> rows = new ArrayList<>();
        List<RunRecord> runs = new ArrayList<>();
        Map<Key, Path> sources = new HashMap<>();
        for (Path file : listFiles(path)) {
            int previousRowCount = rows.size();
            JsonFiles.forEachEntry(file, (key, entry) -> {
                Row row = RowParser.parseRow(key, entry);
                Path other = sources.put(row.key(), file);
                if (other != null) {
                    throw new IllegalArgumentException(row.key() + " is also in " + other + "; give one run per side");
                }
                if (sources.size() > MAX_ROWS) {
                    throw new IllegalArgumentException("more than the limit of 100,000 rows");
                }
                rows.add(row);
            });
            Optional<RunRecord> run = RunRecord.readBeside(file);
            run.ifPresent(runs::add);
            // A shard that had nothing to do, or whose benchmarks all failed, says so in its record.
            if (rows.size() == previousRowCount && run.isEmpty()) {
                throw new IllegalArgumentException(file + ": holds no benchmarks");
            }
        }
        if (rows.isEmpty() && runs.stream().allMatch(run -> run.failed().isEmpty())) {
            throw new IllegalArgumentException(path + ": holds no benchmarks");
        }
        return new JmhResults(HomeDirectoryRedactor.redact(path.toString()), Files.isDirectory(path), rows, runs);
    }

    /** Why the run is incomplete: {@link #getUnfinishedRows} and {@link #getFailures}. */
    public List<String> describeGaps() {
        return Stream.concat(getUnfinishedRows().stream(), getFailures().stream())
                .toList();
    }

    /** The reasons for an incomplete run other than a failed benchmark. */
    public List<String> getUnfinishedRows() {
        // A single shard's file is assumed to be intended; a directory must contain all shards.
        Set<String> gaps = new LinkedHashSet<>(isDirectory ? Shards.findProblems(runs) : List.of());
        if (!runs.stream().allMatch(RunRecord::ranAllBenchmarks)) {
            gaps.add("the run did not finish");
        }
        return List.copyOf(gaps);
    }

    /** The benchmarks that failed, and why. */
    public List<String> getFailures() {
        return runs.stream()
                .flatMap(run -> run.failed().entrySet().stream())
                .map(failure -> failure.getKey() + " failed: " + failure.getValue())
                .distinct()
                .toList();
    }

    /** The recorded environment; where shards differ, every value. */
    public Map<String, String> getEnvironment() {
        return mergeMaps(runs.stream().map(RunRecord::environment).toList());
    }

    public Optional<String> findCommit() {
        return Optional.ofNullable(getEnvironment().get("commit")).filter(commit -> !commit.equals("unknown"));
    }

    /** Adds the rows' settings; where they differ, every value. */
    public Map<String, String> getEnvironmentAndSettings() {
        return mergeMaps(Stream.concat(
                        Stream.of(getEnvironment()),
                        rows.stream().map(Row::settings).distinct())
                .toList());
    }

    public Map<String, String> getSkipReasons() {
        return mergeMaps(runs.stream().map(RunRecord::skipped).toList());
    }

    private static Map<String, String> mergeMaps(Collection<Map<String, String>> maps) {
        return maps.stream()
                .flatMap(map -> map.entrySet().stream())
                .distinct()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey,
                        LinkedHashMap::new,
                        Collectors.mapping(Map.Entry::getValue, Collectors.joining("; "))));
    }

    private static List<Path> listFiles(Path path) {
        if (!Files.exists(path)) {
            Path partial = ResultFile.getPartialPath(path);
            throw new IllegalArgumentException(path + ": no such file or directory"
                    + (Files.exists(partial) ? "; its run did not finish, and left " + partial.getFileName() : ""));
        }
        List<Path> files = List.of(path);
        if (Files.isDirectory(path)) {
            try (Stream<Path> found = Files.walk(path.resolve("."))) {
                files = found.filter(JmhResults::isResultFile)
                        .map(Path::normalize)
                        .sorted()
                        .toList();
            } catch (IOException | UncheckedIOException e) {
                throw new IllegalArgumentException(path + ": cannot be read (" + e + ")", e);
            }
        }
        if (files.isEmpty()) {
            throw new IllegalArgumentException(path + ": the directory holds no .json result");
        }
        if (files.stream().mapToLong(file -> file.toFile().length()).sum() > MAX_BYTES) {
            throw new IllegalArgumentException(path + ": larger than the limit of 1 GB");
        }
        return files;
    }

    private static boolean isResultFile(Path file) {
        String name = String.valueOf(file.getFileName());
        return name.endsWith(".json")
                && !RunRecord.isRecordFile(file)
                && !name.startsWith(".")
                && Files.isRegularFile(file);
    }
}
