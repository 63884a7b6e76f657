package dev.inflight.internal.checkpoint;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.concurrent.LibraryThreads;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint's file, for one job. It is read and closed on a library thread, since that can take seconds. In between, the
 * job's owner appends to it.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class CheckpointWriter {
    private final Path path;
    private final CheckpointLock lock;
    /** Fails with a {@link FileSystemException} if the file cannot be used. */
    private final CompletableFuture<CheckpointFile> opened = new CompletableFuture<>();

    private volatile @Nullable RecordSet earlierRecords;

    /** Starts to open the file. The job is woken when its records have been read, and fails if they cannot be. */
    CheckpointWriter(Path userPath, JobControl job) {
        path = userPath.toAbsolutePath();
        lock = new CheckpointLock(job::hasEnded);
        opened.whenComplete((_, error) -> {
            if (error == null) {
                job.wakeOn(Clock.SYSTEM);
            } else {
                job.fail(error);
            }
        });
        try {
            // Claimed here, so that of two jobs the later one fails.
            lock.claimPath(path).thenRunAsync(this::readFile, LibraryThreads.WORKERS);
        } catch (FileSystemException e) {
            opened.completeExceptionally(e);
        }
    }

    /** Returns the records of earlier runs, or null until they have been read. */
    @Nullable
    RecordSet getEarlierRecords() {
        return opened.isDone() ? earlierRecords : null;
    }

    void discardEarlierRecords() {
        earlierRecords = null;
    }

    void append(String lines) throws FileSystemException {
        // A channel closes itself if its thread has been interrupted.
        boolean interrupted = Thread.interrupted();
        try {
            opened.resultNow().append(lines);
        } catch (IOException e) {
            throw toFileSystemException(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Forces and closes the file. {@code onClosed} gets the error, if any, on any thread. */
    void close(Consumer<@Nullable Throwable> onClosed) {
        opened.whenCompleteAsync(
                (file, openError) -> {
                    Throwable failure = openError;
                    try (file) {
                        if (file != null) {
                            file.forceToStorage();
                        }
                    } catch (IOException e) {
                        failure = toFileSystemException(e);
                    }
                    lock.release();
                    onClosed.accept(failure);
                },
                opened.isCompletedExceptionally() ? Runnable::run : LibraryThreads.WORKERS);
    }

    private void readFile() {
        try {
            opened.complete(openFile());
        } catch (Throwable e) {
            opened.completeExceptionally(e instanceof IOException cause ? toFileSystemException(cause) : e);
        }
    }

    private CheckpointFile openFile() throws IOException, NoSuchAlgorithmException {
        try {
            Files.createFile(path);
        } catch (FileAlreadyExistsException _) {
            // A rerun.
        }
        lock.claimPath(path.toRealPath()).join();
        CheckpointFile file = new CheckpointFile(path);
        try {
            earlierRecords = file.lockAndReadRecords();
            return file;
        } catch (Throwable e) {
            file.close();
            throw e;
        }
    }

    private FileSystemException toFileSystemException(IOException error) {
        return error instanceof FileSystemException described
                ? described
                : (FileSystemException)
                        new FileSystemException(path.toString(), null, "checkpoint I/O failed: " + error.getMessage())
                                .initCause(error);
    }
}
