package dev.inflight;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.Await;
import dev.inflight.testing.ChildJvm;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code withCheckpoint} across processes. A child logs each effect with one unbuffered write, which survives SIGKILL, or
 * in the "buffered" variants to a stream that only the checkpoint flushes.
 */
class CheckpointIT {
    private static final int LIMIT = 4;
    private static final int KILL_COUNT = 4;

    private Path checkpoint;
    private Path effectLog;
    private Process child;

    @BeforeEach
    void createPaths(@TempDir Path directory) {
        checkpoint = directory.resolve("job.checkpoint");
        effectLog = directory.resolve("effects.log");
    }

    @AfterEach
    void killChild() throws InterruptedException {
        if (child != null) {
            child.destroyForcibly().waitFor();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"forEach", "sharedLimitPerKey", "keyedLimit", "forEachOutcome", "forEachInOrder"})
    void afterSigkillARerunLosesNothingAndRepeatsAtMostTwiceTheLimit(String variant) throws Exception {
        Random random = new Random(variant.hashCode());
        BitSet done = new BitSet();
        for (int killCount = 0; killCount < KILL_COUNT; killCount++) {
            Files.write(effectLog, new byte[0]);
            startChild(List.of(), variant);
            int logSize = 1 + random.nextInt(30_000);
            Await.waitUntil("the child makes calls", () -> effectLog.toFile().length() >= logSize);
            killChild();
            // The bound is for each kill: with keys, a run may end before it repeats what an earlier one left.
            BitSet doneInRun = new BitSet();
            Files.readAllLines(effectLog).forEach(line -> doneInRun.set(Integer.parseInt(line)));
            done.or(doneInRun);

            // A copy, so that the next child resumes from what this one left.
            List<Integer> remaining = runRemaining(
                    Files.copy(checkpoint, checkpoint.resolveSibling("copy" + killCount)), done.length() + 100);
            assertThat(remaining.stream().filter(doneInRun::get).count()).isLessThanOrEqualTo(2 * LIMIT);
            BitSet covered = (BitSet) done.clone();
            remaining.forEach(covered::set);
            assertThat(covered.cardinality()).isEqualTo(done.length() + 100);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "bufferedForEachOutcome,true",
        "bufferedForEachOutcome,false",
        "bufferedForEachInOrder,true",
        "bufferedStartingOn,true"
    })
    void aBufferedOutputIsCompleteAfterKillsAndReruns(String variant, boolean isForced) throws Exception {
        Random random = new Random(variant.hashCode());
        for (int killCount = 0; killCount < KILL_COUNT; killCount++) {
            // The checkpoint's size, so that the kill is independent of when the stream's buffer fills.
            long checkpointSize = checkpoint.toFile().length() + 100 + random.nextInt(20_000);
            startChild(List.of(), variant);
            Await.waitUntil("the child makes calls", () -> checkpoint.toFile().length() >= checkpointSize);
            if (!isForced) {
                child.destroy();
                child.waitFor();
            }
            killChild();
        }

        List<Integer> written =
                Files.readAllLines(effectLog).stream().map(Integer::valueOf).toList();
        Set<Integer> covered = new HashSet<>(written);
        assertThat(written.size() - covered.size()).as("repeated lines").isLessThanOrEqualTo(KILL_COUNT * 2 * LIMIT);
        int inputCount = written.size() + 10_000;
        covered.addAll(runRemaining(checkpoint, inputCount));
        assertThat(covered.size()).isEqualTo(inputCount);
    }

    @Test
    void aSecondProcessIsLockedOutUntilTheFirstDies() throws Exception {
        startChild(List.of(), "stalled");
        Await.waitUntil("the child makes a call", () -> effectLog.toFile().length() > 0);
        assertThatThrownBy(() -> runRemaining(checkpoint, 1)).hasMessageContaining("in use by another process");
        killChild();
        assertThat(runRemaining(checkpoint, 1)).containsExactly(0);
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It limits the file size with ulimit")
    void aFailedWriteFailsTheJobAndLeavesAValidFile() throws Exception {
        startChild(List.of("sh", "-c", "ulimit -f 8 && exec \"$@\"", "sh"), "forEach");
        assertThat(child.inputReader().readAllAsString()).contains(checkpoint + ": checkpoint I/O failed");
        assertThat(child.waitFor()).isOne();

        int callCount = Files.readAllLines(effectLog).size();
        assertThat(callCount).isGreaterThan(100);
        assertThat(runRemaining(checkpoint, callCount)).hasSizeBetween(1, 2 * LIMIT);
    }

    /** In the child's 48 MB heap, a set of strings would hold a quarter as many. */
    @Test
    void twoMillionIdsReopenInASmallHeap() throws IOException {
        Strategy.pool(1000)
                .withCheckpoint(checkpoint, Object::toString, () -> {})
                .forEach(createInputs(1_999_999), input -> completedFuture(input))
                .join();
        assertThat(ChildJvm.runAndReadOutput(Child.class, "reopen", checkpoint.toString(), effectLog.toString()))
                .containsExactly("[1999999]");
    }

    private void startChild(List<String> commandPrefix, String variant) throws IOException {
        List<String> command = new ArrayList<>(commandPrefix);
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Child.class.getName(),
                variant,
                checkpoint.toString(),
                effectLog.toString()));
        child = new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    private static Iterable<Integer> createInputs(int inputCount) {
        return () -> IntStream.range(0, inputCount).iterator();
    }

    private static List<Integer> runRemaining(Path path, int inputCount) {
        List<Integer> called = new ArrayList<>();
        Strategy.pool(LIMIT)
                .withCheckpoint(path, (Integer input) -> input.toString(), () -> {})
                .forEach(createInputs(inputCount), input -> completedFuture(called.add(input)))
                .join();
        return called;
    }

    static final class Child {
        private static final Iterable<Integer> INPUTS = createInputs(5_000_000);

        public static void main(String[] args) throws IOException {
            Path checkpoint = Path.of(args[1]);
            try (OutputStream log = new FileOutputStream(args[2], true)) {
                if (args[0].startsWith("buffered")) {
                    runBufferedJob(args[0], checkpoint, new BufferedOutputStream(log));
                } else {
                    runJob(args[0], checkpoint, input -> appendLine(log, input));
                }
            }
        }

        private static void runBufferedJob(String variant, Path checkpoint, OutputStream log) {
            Strategy pool = Strategy.pool(LIMIT);
            StrategyFor<Integer> strategy = (variant.endsWith("StartingOn")
                            ? pool.startingOn(Thread::startVirtualThread)
                            : pool)
                    .withCheckpoint(checkpoint, Object::toString, log::flush);
            Function<Integer, CompletableFuture<Integer>> identity = Blocking.of(input -> input);
            var job = variant.endsWith("InOrder")
                    ? strategy.forEachInOrder(INPUTS, identity, 400, result -> appendLine(log, result))
                    : strategy.forEachOutcome(INPUTS, identity, outcome -> appendLine(log, outcome.value()));
            job.join();
        }

        private static void runJob(String variant, Path checkpoint, Consumer<Integer> logEffect) {
            StrategyFor<Integer> pool = Strategy.pool(LIMIT).withCheckpoint(checkpoint, Object::toString, () -> {});
            Function<Integer, CompletableFuture<Integer>> identity = Blocking.of(input -> input);
            Function<Integer, CompletableFuture<Integer>> logging = Blocking.of(input -> {
                logEffect.accept(input);
                if (variant.equals("stalled")) {
                    new Semaphore(0).acquire();
                }
                return input;
            });
            switch (variant) {
                case "reopen" -> System.out.println(runRemaining(checkpoint, 2_000_000));
                case "forEachOutcome" ->
                    pool.forEachOutcome(INPUTS, identity, outcome -> logEffect.accept(outcome.value()))
                            .join();
                case "forEachInOrder" ->
                    pool.forEachInOrder(INPUTS, identity, 400, logEffect).join();
                case "sharedLimitPerKey" ->
                    Strategy.pool(SharedLimit.of(LIMIT))
                            .perKey((Integer input) -> input / 100, 2)
                            .withCheckpoint(checkpoint, (Integer input) -> input.toString(), () -> {})
                            .forEach(INPUTS, logging)
                            .join();
                case "keyedLimit" ->
                    pool.perKey(
                                    (Integer input) -> input % 7,
                                    SharedLimit.builder().inFlight(2).buildPerKey())
                            .forEach(INPUTS, logging)
                            .join();
                default -> pool.forEach(INPUTS, logging).join();
            }
        }

        private static void appendLine(OutputStream log, int input) {
            try {
                log.write((input + "\n").getBytes(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
