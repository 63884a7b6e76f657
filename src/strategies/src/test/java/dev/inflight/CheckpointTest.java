package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.Consumer;
import java.util.function.Function;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code withCheckpoint} within one process. {@link CheckpointIT} kills processes. */
@SuppressWarnings("FutureReturnValueIgnored")
class CheckpointTest {
    private static final String HEADER = "inflight-checkpoint 1\n";

    private final ManualOperation manual = new ManualOperation();
    private Path path;

    @BeforeEach
    void createPath(@TempDir Path directory) {
        path = directory.resolve("job.checkpoint");
    }

    @Test
    void goesWithTheOtherOptions() {
        ScopedValue<String> prefix = ScopedValue.newInstance();
        Set<Integer> attempted = ConcurrentHashMap.newKeySet();
        Function<Integer, CompletableFuture<Integer>> operation = input -> attempted.add(input) && input < 12
                ? failedFuture(input == 10 ? new IOException() : new ThrottledException(Duration.ofMillis(1)))
                : completedFuture(input);
        runRemaining(createInputs(10));
        List<Integer> results = new ArrayList<>();
        StrategyFor<Integer> strategy = Strategy.pool(SharedLimit.builder()
                        .inFlight(1)
                        .budget(1_000_000, Duration.ofMillis(1))
                        .build())
                .withCheckpoint(path, (Integer input) -> prefix.get() + input, () -> {})
                .perKey((Integer input) -> input % 4, 1)
                .weighing((Integer input) -> input)
                .retrying(2)
                .timeout(Await.TIMEOUT)
                .startingOn(Thread::startVirtualThread)
                .withScopedValues(prefix);
        ScopedValue.where(prefix, "id")
                .run(() -> strategy.forEachInOrder(createInputs(99), operation, 30, results::add)
                        .join());

        assertThat(results).isEqualTo(createInputs(99).subList(10, 99));
        assertThat(runRemaining(createInputs(99))).isEmpty();
    }

    @Test
    void isRejectedWhereTheResultWouldHaveGaps() {
        StrategyFor<Integer> strategy = createStrategy(2);
        List<Integer> inputs = createInputs(1);
        Map<String, ThrowingCallable> runMethods = Map.of(
                "map", () -> strategy.map(inputs, manual),
                "mapOutcomes", () -> strategy.mapOutcomes(inputs, manual),
                "publishInOrder", () -> strategy.publishInOrder(inputs, manual, 1),
                "transformInOrder", () -> strategy.transformInOrder(new SubmissionPublisher<Integer>(), manual, 1),
                "toGatherer", () -> strategy.toGatherer(manual, 1),
                "forEachRecursively", () -> strategy.forEachRecursively(inputs, manual, _ -> inputs));
        runMethods.forEach((name, run) ->
                assertThatIllegalArgumentException().isThrownBy(run).withMessageContaining(name + " "));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> strategy.withCheckpoint(path, Object::toString, () -> {}));
        assertThat(path).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInputWhoseListenerThrowsIsNotRecorded(boolean inOrder) {
        runRemaining(List.of(0, 1));
        Consumer<Integer> consumer = input -> {
            if (input == 4) {
                throw new ArithmeticException();
            }
        };
        Job<Integer, Integer, Void> job = inOrder
                ? createStrategy(1).forEachInOrder(createInputs(6), input -> completedFuture(input), 5, consumer)
                : createStrategy(1)
                        .forEachOutcome(
                                createInputs(6),
                                input -> completedFuture(input),
                                outcome -> consumer.accept(outcome.value()));
        assertThatThrownBy(job::join).hasCauseInstanceOf(ArithmeticException.class);
        assertThat(runRemaining(createInputs(6))).containsExactly(4, 5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"failure", "stop", "cancel"})
    void anEarlyEndRecordsEverySuccessAndTheLedgerOmitsSkippedInputs(String end) {
        runRemaining(List.of(0, 1, 3, 8));
        Job<Integer, Object, Void> job = createStrategy(3).forEach(createInputs(10), manual);
        awaitStarts(3);
        manual.succeed(4);
        awaitStarts(4);
        switch (end) {
            case "failure" -> manual.fail(5, new IOException());
            case "cancel" -> job.cancel(true);
            default -> {
                job.stop();
                List.of(2, 5, 6).forEach(input -> manual.fail(input, new IOException()));
            }
        }
        assertThatThrownBy(job::join).isInstanceOf(RuntimeException.class);

        assertThat(runRemaining(createInputs(10))).containsExactly(2, 5, 6, 7, 9);
        Ledger<Integer, Object> ledger = job.ledger().join();
        assertThat(ledger.remaining()).containsExactly(2, 5, 6, 7, 9);
        assertThat(ledger.finished()).allMatch(outcome -> outcome.input().equals((int) outcome.index()));
        assertThat(job.progress().succeeded()).isEqualTo(4);
    }

    @Test
    void aStoppedJobRecordsTheCallsInFlightBeforeItCompletes() {
        Job<Integer, Object, Void> job = createStrategy(3).forEach(createInputs(5), manual);
        awaitStarts(3);
        job.stop();
        manual.succeedAll();
        assertThatThrownBy(job::join).isInstanceOf(CancellationException.class);
        assertThat(path).content().hasLineCount(1 + 3);
    }

    @Test
    void anIdMayHoldAnyCharacter() {
        List<String> ids = List.of(
                "",
                " ",
                "a",
                "a\n",
                "a\r\n",
                "a\nb",
                "b",
                "\0",
                "\\",
                "\n",
                "\\000a",
                "é",
                "😀",
                "\ud83d",
                "\ude00",
                "?",
                "\ufffd",
                "x".repeat(200_000));
        for (int count = 1; count <= ids.size(); count++) {
            assertThat(runRemaining(ids.subList(0, count), id -> id)).containsExactly(ids.get(count - 1));
        }
        assertThat(runRemaining(ids, id -> id)).isEmpty();
    }

    @Test
    void inputsWithEqualIdsAllRunAndAreAllSkipped() {
        assertThat(runRemaining(createInputs(9), _ -> "id")).isEqualTo(createInputs(9));
        assertThat(runRemaining(createInputs(20), _ -> "id")).isEmpty();
    }

    @Test
    void aListenerThatInterruptsItsThreadDoesNotCloseTheFile() {
        createStrategy(1)
                .forEachOutcome(
                        createInputs(3),
                        input -> completedFuture(input),
                        _ -> Thread.currentThread().interrupt())
                .join();
        assertThat(runRemaining(createInputs(4))).containsExactly(3);
    }

    @Test
    void aNullIdFailsTheJob() {
        assertThatThrownBy(() -> runRemaining(createInputs(1), _ -> null)).hasRootCauseMessage("getId returned null");
    }

    /** The checksum of "123456789" is the published check value of CRC-32C. */
    @Test
    void readsAndWritesFormat1() throws IOException {
        runRemaining(List.of("123456789", "é\n\\"), id -> id);
        assertThat(Files.readString(path))
                .startsWith(HEADER + "e3069283 123456789\n")
                .endsWith(" é\\000a\\005c\n");
        Files.writeString(path, HEADER + "e3069283 123456789\n");
        assertThat(runRemaining(List.of("123456789", "1"), id -> id)).containsExactly("1");
    }

    @Test
    void aFileThatEndsAtAnyByteKeepsItsCompleteRecords() throws IOException {
        List<Integer> inputs = List.of(12, 1);
        runRemaining(inputs);
        byte[] complete = Files.readAllBytes(path);
        for (int length = 0; length < complete.length; length++) {
            Files.write(path, Arrays.copyOf(complete, length));
            int recordCount = length < HEADER.length() + "00000000 id12\n".length() ? 0 : 1;
            assertThat(runRemaining(inputs)).isEqualTo(inputs.subList(recordCount, 2));
            assertThat(path).hasBinaryContent(complete);
        }
    }

    @Test
    void aDamagedRecordRepeatsItsInputAndSkipsNoOther() throws IOException {
        runRemaining(List.of(1, 2, 4));
        Files.writeString(path, Files.readString(path).replace("id2", "id3") + "\0".repeat(100_000));
        assertThat(runRemaining(List.of(1, 2, 3, 4))).containsExactly(2, 3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id1\nid2",
                "\n",
                "inflight-checkpoint 2\nid",
                "inflight-checkpoint 1\r\n",
                "inflight-checkpoint 1 \n",
                "\ufeffinflight-checkpoint 1\n"
            })
    void anotherFileIsRejectedAndLeftUntouched(String content) throws IOException {
        Files.writeString(path, content);
        Job<Integer, Object, Void> job = createStrategy(2).forEach(createInputs(3), manual);
        assertThatThrownBy(job::join)
                .cause()
                .isInstanceOf(FileSystemException.class)
                .hasMessageContainingAll(
                        path.toString(), content.contains("point 2") ? "not version 1" : "not a checkpoint");
        assertThat(Files.readString(path)).isEqualTo(content);
        assertThat(manual.startedInputs).isEmpty();
        assertThat(job.ledger().join().remaining()).containsExactly(0, 1, 2);
    }

    @Test
    void aMissingDirectoryFailsTheJob() {
        path = path.resolve("missing");
        assertThatThrownBy(() -> runRemaining(List.of())).hasCauseInstanceOf(NoSuchFileException.class);
    }

    @Test
    void aSecondJobIsLockedOutUnderAnyPath() {
        Job<Integer, Object, Void> first = createStrategy(1).forEach(createInputs(1), manual);
        assertThatThrownBy(() -> runRemaining(createInputs(1))).hasMessageContaining("in use by another job");
        awaitStarts(1);
        path = path.resolveSibling(".").resolve(path.getFileName());
        assertThatThrownBy(() -> runRemaining(createInputs(1))).hasMessageContaining("in use by another job");
        manual.succeed(0);
        first.join();
        assertThat(runRemaining(createInputs(2))).containsExactly(1);
    }

    private StrategyFor<Integer> createStrategy(int limit) {
        return Strategy.pool(limit).withCheckpoint(path, input -> "id" + input, () -> {});
    }

    private List<Integer> runRemaining(List<Integer> inputs) {
        return runRemaining(inputs, input -> "id" + input);
    }

    /** Runs a job whose calls all succeed, and returns the inputs that it called. */
    private <T> List<T> runRemaining(List<T> inputs, Function<T, String> getId) {
        List<T> called = new ArrayList<>();
        Strategy.pool(1)
                .withCheckpoint(path, getId, () -> {})
                .forEach(inputs, input -> completedFuture(called.add(input)))
                .join();
        return called;
    }

    private void awaitStarts(int startCount) {
        Await.waitUntil(startCount + " calls start", () -> manual.startedInputs.size() >= startCount);
    }
}
