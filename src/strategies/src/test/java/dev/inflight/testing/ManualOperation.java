package dev.inflight.testing;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;

/** An operation whose stages the test completes. Thread-safe. */
public final class ManualOperation implements Function<Integer, CompletableFuture<Integer>> {
    public final CallCounter counter = new CallCounter();
    /** Inputs in the order they were started. */
    public final List<Integer> startedInputs = new CopyOnWriteArrayList<>();

    private final Map<Integer, CompletableFuture<Integer>> stages = new ConcurrentHashMap<>();

    public static List<Integer> createInputs(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    @Override
    public CompletableFuture<Integer> apply(Integer input) {
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        counter.recordStart();
        stages.put(input, stage);
        startedInputs.add(input);
        return stage;
    }

    /** Returns the stage of the latest attempt at {@code input}. */
    public CompletableFuture<Integer> getStage(int input) {
        return stages.get(input);
    }

    public List<Integer> getPendingInputs() {
        return startedInputs.stream().filter(input -> !getStage(input).isDone()).toList();
    }

    public void succeed(int input) {
        counter.recordEnd();
        getStage(input).complete(input);
    }

    public void fail(int input, Throwable error) {
        counter.recordEnd();
        getStage(input).completeExceptionally(error);
    }

    public void succeedAll() {
        for (List<Integer> pending = getPendingInputs(); !pending.isEmpty(); pending = getPendingInputs()) {
            pending.forEach(this::succeed);
        }
    }
}
