package dev.inflight.result;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A result that a run is writing. Until it is finished its rows are in {@code X.partial.json}, marked as incomplete, and there
 * is no {@code X.json}: an older one is renamed to {@code X.json.previous}. So nothing is lost to a crash, and nothing
 * that a crash leaves can be mistaken for a new result.
 */
public final class ResultFile {
    private final Path file;
    private final Map<Key, ObjectNode> entries = new LinkedHashMap<>();
    private @Nullable FileChannel lock;

    public ResultFile(Path file) {
        this.file = file;
    }

    /** {@code X.json}'s sibling {@code X + suffix}. */
    public static Path getSiblingPath(Path file, String suffix) {
        return file.resolveSibling(String.valueOf(file.getFileName()).replaceFirst("\\.json$", "") + suffix);
    }

    public static Path getPartialPath(Path file) {
        return getSiblingPath(file, ".partial.json");
    }

    /** Renames a file that is about to be rewritten. */
    public static void setAside(Path file) throws IOException {
        if (Files.exists(file)) {
            Files.move(
                    file, file.resolveSibling(file.getFileName() + ".previous"), StandardCopyOption.REPLACE_EXISTING);
        }
    }

    /** Creates the parent directory, and rejects a {@code file} that cannot be written. */
    public static void checkWritable(Path file) {
        Path directory = file.toAbsolutePath().resolveSibling("");
        try {
            if (Files.exists(file) && !(Files.isRegularFile(file) && Files.isWritable(file))) {
                throw new IllegalArgumentException("cannot write " + file + ": it is not a writable file");
            }
            if (!Files.isDirectory(directory)) {
                Files.createDirectories(directory);
            }
            Files.delete(Files.createTempFile(directory, "inflight", ".tmp"));
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "cannot write " + file + ": " + directory + " is not a writable directory", e);
        }
    }

    /**
     * Locks the file until {@link #finish}.
     *
     * @throws IllegalArgumentException if another run is writing it
     */
    public void begin(RunRecord run) throws IOException {
        // The operating system releases the lock of a killed process.
        lock = FileChannel.open(getLockPath(), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (!tryLock(lock)) {
            lock.close();
            throw new IllegalArgumentException(
                    "another run is writing " + file + "; wait for it, or write somewhere else");
        }
        for (Path old : List.of(file, getPartialPath(file))) {
            setAside(old);
            setAside(RunRecord.getPathFor(old));
        }
        save(run);
    }

    /**
     * Adds the rows of {@code jmhFile} that match {@code filter}, as further forks where a row already exists.
     *
     * @return their keys
     */
    public List<Key> add(Path jmhFile, Predicate<Key> filter) {
        List<Key> added = new ArrayList<>();
        JsonFiles.forEachEntry(jmhFile, (key, entry) -> {
            if (filter.test(key)) {
                added.add(key);
                entries.merge(key, redactPaths((ObjectNode) entry), ForkMerger::mergeEntries);
            }
        });
        return added;
    }

    /** Adds the rows of {@code jmhFile}, replacing those with the same key. Each is joined from runs of at most one fork. */
    public void replace(Path jmhFile) {
        JsonFiles.forEachEntry(jmhFile, (key, entry) -> {
            int forkCount = RowParser.getRawData(entry.path("primaryMetric")).size();
            entries.put(
                    key,
                    redactPaths((ObjectNode) entry)
                            .put("forks", entry.path("forks").asInt(0) * forkCount));
        });
    }

    public void remove(Predicate<Key> filter) {
        entries.keySet().removeIf(filter);
    }

    public List<Row> getRows() {
        return entries.entrySet().stream()
                .map(entry -> RowParser.parseRow(entry.getKey(), entry.getValue()))
                .toList();
    }

    public void save(RunRecord run) throws IOException {
        write(getPartialPath(file), run);
    }

    public void finish(RunRecord run) throws IOException {
        write(file, run);
        Files.delete(getPartialPath(file));
        Files.delete(RunRecord.getPathFor(getPartialPath(file)));
        Files.deleteIfExists(getLockPath());
        if (lock != null) {
            lock.close();
        }
    }

    private Path getLockPath() {
        return file.resolveSibling("." + file.getFileName() + ".lock");
    }

    private static boolean tryLock(FileChannel channel) throws IOException {
        try {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldByThisJvm) {
            return false;
        }
    }

    private void write(Path target, RunRecord run) throws IOException {
        // The record first: rows without one would look complete.
        run.writeBeside(target);
        JsonFiles.write(target, entries.values());
    }

    private static ObjectNode redactPaths(ObjectNode entry) {
        if (entry.has("jvm")) {
            entry.put("jvm", entry.path("jvm").asString("").replaceFirst(".*[\\\\/]", ""));
        }
        if (entry.path("jvmArgs") instanceof ArrayNode arguments) {
            for (int i = 0; i < arguments.size(); i++) {
                arguments.set(i, HomeDirectoryRedactor.redact(arguments.get(i).asString("")));
            }
        }
        return entry;
    }
}
