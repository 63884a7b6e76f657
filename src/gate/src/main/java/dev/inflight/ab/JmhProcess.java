package dev.inflight.ab;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Runs JMH to its end. The timeout restarts with each fork, so a benchmark may have any number of rows. */
final class JmhProcess {
    /** Bounds the memory for what the benchmarks print. */
    private static final int MAX_LINES_PER_FORK = 10_000;

    /** No line can contain a line break. */
    private static final String END_OF_OUTPUT = "\n";

    private JmhProcess() {}

    static JmhLog run(List<String> command, Supplier<Duration> getTimeout) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            process.getOutputStream().close();
            BlockingQueue<String> output = new LinkedBlockingQueue<>();
            Thread.ofPlatform().name("jmh-log").daemon().start(() -> readOutput(process, output));
            return awaitExit(process, output, getTimeout);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private static JmhLog awaitExit(Process process, BlockingQueue<String> output, Supplier<Duration> getTimeout)
            throws InterruptedException {
        List<String> lines = new ArrayList<>();
        long deadlineNanos = System.nanoTime() + getTimeout.get().toNanos();
        boolean killedFork = false;
        while (true) {
            long remainingNanos = deadlineNanos - System.nanoTime();
            String line = remainingNanos < 0 ? null : output.poll(remainingNanos, TimeUnit.NANOSECONDS);
            if (END_OF_OUTPUT.equals(line)) {
                process.waitFor(getTimeout.get());
                return new JmhLog(lines);
            }
            lines.add(line == null ? JmhLog.TIMEOUT_MARKER : line);
            if (line == null) {
                List<ProcessHandle> forks = process.descendants().toList();
                if (killedFork || forks.isEmpty()) {
                    return new JmhLog(lines);
                }
                // JMH outlives its fork, continues with the next row, and writes the rows that succeeded.
                forks.forEach(ProcessHandle::destroyForcibly);
            }
            if (line == null || JmhLog.startsFork(line)) {
                killedFork = line == null;
                deadlineNanos = System.nanoTime() + getTimeout.get().toNanos();
            }
        }
    }

    private static void readOutput(Process process, BlockingQueue<String> output) {
        try (BufferedReader reader = process.inputReader(StandardCharsets.UTF_8)) {
            int sectionLineCount = 0;
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                sectionLineCount = JmhLog.startsSection(line) ? 1 : Math.min(sectionLineCount, MAX_LINES_PER_FORK) + 1;
                if (sectionLineCount <= MAX_LINES_PER_FORK || JmhLog.startsFork(line)) {
                    output.add(line);
                }
            }
        } catch (IOException e) {
            output.add(e.toString());
        } finally {
            output.add(END_OF_OUTPUT);
        }
    }
}
