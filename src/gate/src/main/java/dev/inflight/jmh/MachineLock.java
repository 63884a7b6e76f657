package dev.inflight.jmh;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Holds JMH's lock file for a whole run, and kills the forks when the run is interrupted. */
public final class MachineLock implements AutoCloseable {
    public static final String IGNORE_LOCK = "jmh.ignoreLock";
    private static final boolean USER_IGNORES_LOCK = Boolean.getBoolean(IGNORE_LOCK);

    private final @Nullable RandomAccessFile lock;
    private final Thread shutdownHook;
    private volatile boolean interrupted;

    /** @param partial where the finished rows are saved during the run */
    public MachineLock(Path partial, PrintWriter err) throws IOException {
        lock = USER_IGNORES_LOCK ? null : acquireLock(err);
        // JMH would take its lock for each case, and fail if another run had acquired it in between.
        System.setProperty(IGNORE_LOCK, "true");
        shutdownHook = new Thread(() -> {
            interrupted = true;
            ProcessHandle.current().descendants().forEach(ProcessHandle::destroy);
            err.println("Interrupted. The finished rows are in " + partial + ".");
        });
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    /** Blocks during JVM shutdown, so that a killed fork is not recorded as failed, nor the run as complete. */
    public void blockIfShuttingDown() throws InterruptedException {
        if (interrupted) {
            Thread.currentThread().join();
        }
    }

    @Override
    public void close() throws IOException {
        if (!interrupted) {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        }
        if (lock != null) {
            lock.close();
        }
    }

    @SuppressWarnings("ResultOfMethodCallIgnored")
    private static RandomAccessFile acquireLock(PrintWriter err) throws IOException {
        Path path = Path.of(System.getProperty("java.io.tmpdir"), "jmh.lock");
        RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw");
        // As JMH does, so that the next user can take it.
        path.toFile().setWritable(true, false);
        if (file.getChannel().tryLock() == null) {
            err.println("Waiting for another JMH run to end, since they would disturb each other (" + path + ").");
            file.getChannel().lock();
        }
        return file;
    }
}
