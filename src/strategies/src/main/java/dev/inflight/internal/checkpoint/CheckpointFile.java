package dev.inflight.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.inflight.internal.concurrent.LibraryThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint's file, for one job. It is read and closed on a library thread, since that can take seconds. In between, the
 * job's owner appends to it.
 *
 * <p>Format 1 is UTF-8 text with LF line ends: the line {@code inflight-checkpoint 1}, and then one record for each success, with
 * the CRC-32C of the encoded id as 8 hexadecimal digits, a space and the encoded id. Encoding replaces each backslash, control
 * character below U+0020 and surrogate by a backslash and 4 hexadecimal digits. An input is skipped only if a line equals its whole
 * record, so damage can repeat an input but never skip one.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "NullAway.Init"}) // Nothing is appended before the file has been read.
final class CheckpointFile {
    private static final String FORMAT_NAME = "inflight-checkpoint ";
    private static final String HEADER = FORMAT_NAME + "1\n";

    /** Fails with a {@link FileSystemException} if the file cannot be used. */
    final CompletableFuture<Boolean> opened = new CompletableFuture<>();

    private final Path path;
    private final CheckpointLock lock;
    private FileChannel channel;
    private @Nullable RecordSet earlierRecords;

    /** Starts to open the file. */
    CheckpointFile(Path userPath, BooleanSupplier hasJobEnded) {
        path = userPath.toAbsolutePath();
        lock = new CheckpointLock(hasJobEnded);
        try {
            // Claimed here, so that of two jobs the later one fails.
            lock.claimPath(path).thenRunAsync(this::open, LibraryThreads.WORKERS);
        } catch (FileSystemException e) {
            opened.completeExceptionally(e);
        }
    }

    static String formatRecord(String id) {
        StringBuilder encoded = new StringBuilder(id.length());
        for (int index = 0; index < id.length(); index++) {
            char character = id.charAt(index);
            if (character < ' ' || character == '\\' || Character.isSurrogate(character)) {
                encoded.append('\\').append(HexFormat.of().toHexDigits(character));
            } else {
                encoded.append(character);
            }
        }
        CRC32C checksum = new CRC32C();
        checksum.update(encoded.toString().getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) checksum.getValue()) + " " + encoded;
    }

    /** Returns whether the file had the record when it was opened. */
    boolean hadRecord(String record) {
        return earlierRecords != null && earlierRecords.contains(record);
    }

    void discardEarlierRecords() {
        earlierRecords = null;
    }

    /** Once this returns, the text survives the end of the process. */
    void append(String text) throws FileSystemException {
        // A channel closes itself if its thread has been interrupted.
        boolean interrupted = Thread.interrupted();
        try {
            Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw describe(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Forces the file to storage and closes it. {@code onClosed} gets the error, if any, on any thread. */
    void close(Consumer<@Nullable Throwable> onClosed) {
        Executor closer = opened.isCompletedExceptionally() ? Runnable::run : LibraryThreads.WORKERS;
        opened.whenCompleteAsync((_, openError) -> onClosed.accept(closeFile(openError)), closer);
    }

    private @Nullable Throwable closeFile(@Nullable Throwable openError) {
        try (FileChannel closed = channel) {
            if (openError == null) {
                closed.force(false);
            }
            return openError;
        } catch (IOException e) {
            return describe(e);
        } finally {
            lock.release();
        }
    }

    private void open() {
        try {
            createIfAbsent();
            lock.claimPath(path.toRealPath()).join();
            channel = FileChannel.open(path, READ, WRITE);
            if (channel.tryLock() == null) {
                throw createError("the checkpoint is in use by another process");
            }
            checkHeader();
            truncateIncompleteLine();
            RecordSet records = new RecordSet(readLines().count());
            readLines().forEach(records::add);
            earlierRecords = records;
            opened.complete(true);
        } catch (Throwable e) {
            Throwable cause = e instanceof UncheckedIOException unchecked ? unchecked.getCause() : e;
            opened.completeExceptionally(cause instanceof IOException failure ? describe(failure) : e);
        }
    }

    private void createIfAbsent() throws IOException {
        try {
            Files.createFile(path);
        } catch (FileAlreadyExistsException _) {
            // A rerun.
        }
    }

    /** Writes the header if the file is empty or ends within it. */
    private void checkHeader() throws IOException {
        String start = new String(Channels.newInputStream(channel).readNBytes(HEADER.length()), UTF_8);
        if (start.matches(FORMAT_NAME + "\\d[\\d\\n]") && !start.equals(HEADER)) {
            throw createError("the checkpoint's format is not version 1; use the release that wrote it");
        } else if (!HEADER.startsWith(start)) {
            throw createError("not a checkpoint, or an editor has changed it: the file does not start with \""
                    + HEADER.strip() + "\" and LF");
        } else if (start.length() < HEADER.length()) {
            append(HEADER.substring(start.length()));
            channel.force(false);
        }
    }

    private void truncateIncompleteLine() throws IOException {
        long size = channel.size();
        ByteBuffer last = ByteBuffer.allocate(1);
        while (channel.read(last.clear(), size - 1) > 0 && last.get(0) != '\n') {
            size--;
        }
        channel.truncate(size);
    }

    /** The reader is not closed, which would close the file and release the lock. */
    private Stream<String> readLines() throws IOException {
        channel.position(HEADER.length());
        return new BufferedReader(new InputStreamReader(Channels.newInputStream(channel), UTF_8)).lines();
    }

    private FileSystemException describe(IOException error) {
        return error instanceof FileSystemException described
                ? described
                : (FileSystemException) createError("checkpoint I/O failed: " + error.getMessage())
                        .initCause(error);
    }

    private FileSystemException createError(String reason) {
        return new FileSystemException(path.toString(), null, reason);
    }
}
