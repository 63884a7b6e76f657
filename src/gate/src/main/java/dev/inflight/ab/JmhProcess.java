package dev.inflight.ab;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Runs JMH to its end. The timeout restarts with each fork, so a benchmark may have any number of rows. */
final class JmhProcess {
    /** Bounds the memory for what the benchmarks print. */
    private static final int MAX_LINES_PER_FORK = 10_000;

    /** Waits for a permit, and returns false on a timeout. */
    interface ProgressWaiter {
        boolean acquire(Semaphore progress) throws InterruptedException;
    }

    private final Process process;
    private final List<String> lines = new ArrayList<>();
    /** Released when a fork begins, and when the output ends. */
    private final Semaphore progress = new Semaphore(0);

    private volatile boolean ended;
    private int forkLineCount;

    private JmhProcess(Process process) {
        this.process = process;
    }

    static JmhLog run(List<String> command, Duration timeout) throws IOException, InterruptedException {
        return run(command, timeout, progress -> progress.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS));
    }

    static JmhLog run(List<String> command, Duration exitTimeout, ProgressWaiter waiter)
            throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            process.getOutputStream().close();
            return new JmhProcess(process).awaitExit(exitTimeout, waiter);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private JmhLog awaitExit(Duration exitTimeout, ProgressWaiter waiter) throws InterruptedException {
        Thread reader = new Thread(this::readOutput, "jmh-log");
        reader.setDaemon(true);
        reader.start();
        boolean killedFork = false;
        while (!ended) {
            if (waiter.acquire(progress)) {
                killedFork = false;
                continue;
            }
            appendLine(JmhLog.TIMEOUT_MARKER);
            List<ProcessHandle> forks = process.descendants().toList();
            if (killedFork || forks.isEmpty()) {
                break;
            }
            // JMH outlives its fork, continues with the next row, and writes the rows that succeeded.
            forks.forEach(ProcessHandle::destroyForcibly);
            killedFork = true;
        }
        if (ended) {
            process.waitFor(exitTimeout.toMillis(), TimeUnit.MILLISECONDS);
        }
        return getLog();
    }

    private void readOutput() {
        try (BufferedReader output =
                new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8))) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                appendLine(line);
            }
        } catch (IOException e) {
            appendLine(e.toString());
        } finally {
            ended = true;
            progress.release();
        }
    }

    private synchronized void appendLine(String line) {
        if (JmhLog.startsFork(line)) {
            progress.release();
        }
        if (JmhLog.startsSection(line)) {
            forkLineCount = 0;
        }
        if (forkLineCount < MAX_LINES_PER_FORK) {
            forkLineCount++;
            lines.add(line);
        }
    }

    private synchronized JmhLog getLog() {
        return new JmhLog(List.copyOf(lines));
    }
}
