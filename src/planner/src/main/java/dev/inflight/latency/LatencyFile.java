package dev.inflight.latency;

import de.siegmar.fastcsv.reader.CsvParseException;
import dev.inflight.workload.Durations;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.XmlStreamReader;
import org.jspecify.annotations.Nullable;

/** Opens a user's latency file, detects its format and calls that format's reader. */
public final class LatencyFile {
    private static final long MAX_BYTES = 2L << 30;
    /** The number of characters that are used to detect the format. */
    private static final int PREFIX_LENGTH = 1 << 16;

    private LatencyFile() {}

    /**
     * Retains only the durations.
     *
     * @throws IllegalArgumentException naming the file, the cause and, where there is one, the line
     */
    public static LatencyProfile read(Path file, @Nullable String column, Durations.@Nullable Unit unit) {
        try {
            if (!Files.isRegularFile(file)) {
                throw new IllegalArgumentException(Files.exists(file) ? "not a file" : "no such file");
            }
            if (Files.size(file) > MAX_BYTES) {
                throw createSizeError();
            }
            LatencyProfile profile = parseFile(file, column, unit);
            if (profile.latency().getMeanMillis() == 0) {
                throw new IllegalArgumentException("every duration is 0");
            }
            return profile;
        } catch (IllegalArgumentException | IOException | UncheckedIOException | CsvParseException e) {
            throw new IllegalArgumentException(file + ": " + describeCause(e), e);
        }
    }

    /** From {@code FILE} or {@code FILE#COLUMN}. */
    public static LatencyProfile readNamed(String name, @Nullable String column, Durations.@Nullable Unit unit) {
        int hashIndex = column != null || Files.exists(Path.of(name)) ? -1 : name.lastIndexOf('#');
        return hashIndex < 0
                ? read(Path.of(name), column, unit)
                : read(Path.of(name.substring(0, hashIndex)), name.substring(hashIndex + 1), unit);
    }

    private static LatencyProfile parseFile(Path file, @Nullable String column, Durations.@Nullable Unit unit)
            throws IOException {
        // Despite its name, this reader handles any text: it follows a byte order mark, and reads UTF-8 without one.
        try (InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
                BufferedReader reader = new BufferedReader(XmlStreamReader.builder()
                        .setInputStream(decompressIfGzip(bytes))
                        .setCharset(StandardCharsets.UTF_8)
                        .get())) {
            String prefix = peekPrefix(reader);
            UnsupportedFormat.rejectIfKnown(prefix);
            List<String> lines = prefix.lines().limit(100).toList();
            String start = prefix.stripLeading();
            LatencyProfile profile;
            if (prefix.lines().anyMatch(HistogramFile::isHeader)) {
                profile = HistogramFile.read(reader, unit);
            } else if (start.startsWith("<")) {
                profile = JmeterXml.read(reader);
            } else if (start.startsWith("{")) {
                profile = JsonLines.read(reader, start.lines().findFirst().orElseThrow());
            } else if (lines.stream().anyMatch(GatlingLog::isRecord)) {
                profile = GatlingLog.read(reader);
            } else if (prefix.length() == PREFIX_LENGTH && lines.size() < 2) {
                throw new IllegalArgumentException("line 1 is too long; put each duration on its own line");
            } else {
                return SampleTable.read(reader, TableLayout.detect(lines, column), unit);
            }
            return checkUnusedOptions(profile, column, unit);
        }
    }

    private static InputStream decompressIfGzip(InputStream bytes) throws IOException {
        bytes.mark(2);
        boolean isGzip = (bytes.read() | bytes.read() << 8) == GZIPInputStream.GZIP_MAGIC;
        bytes.reset();
        return !isGzip
                ? bytes
                : BoundedInputStream.builder()
                        .setInputStream(new GZIPInputStream(bytes, 1 << 16))
                        .setMaxCount(MAX_BYTES)
                        .setOnMaxCount((_, _) -> {
                            throw createSizeError();
                        })
                        .get();
    }

    private static String peekPrefix(BufferedReader reader) throws IOException {
        char[] buffer = new char[PREFIX_LENGTH];
        reader.mark(PREFIX_LENGTH + 1);
        String prefix = new String(buffer, 0, IOUtils.read(reader, buffer));
        reader.reset();
        return prefix;
    }

    /** For a format without columns, whose reader has used {@code unit} if the format allows a choice. */
    private static LatencyProfile checkUnusedOptions(
            LatencyProfile profile, @Nullable String column, Durations.@Nullable Unit unit) {
        if (unit != null && unit != profile.unit()) {
            throw new IllegalArgumentException(
                    profile.format() + " is always in " + profile.unit().getSymbol() + "; omit --unit");
        }
        return column == null
                ? profile
                : profile.withNote("This format has no columns to choose from, so '" + Durations.abbreviate(column)
                        + "' was not used.");
    }

    private static IllegalArgumentException createSizeError() {
        return new IllegalArgumentException("larger than the maximum of 2 GB; use a sample");
    }

    /** The CSV reader wraps what the stream throws. */
    private static String describeCause(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof EOFException || cause instanceof ZipException) {
                return "the gzip is corrupt or truncated";
            } else if (cause instanceof AccessDeniedException) {
                return "no permission to read it";
            } else if (cause instanceof IllegalArgumentException) {
                return String.valueOf(cause.getMessage());
            }
        }
        return String.valueOf(failure.getMessage());
    }
}
