package dev.inflight.internal.sink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Collects every outcome. Successes go into chunks of inputs and of values, so nothing is copied, and the chunk being filled is
 * young, where the collector's write barrier is cheapest. An outcome object is created only when it is read.
 */
public final class ListSink<R extends @Nullable Object> extends ResultSink<R> {
    private static final int MAX_CHUNK_BITS = 10;
    private static final int ASSUMED_INPUT_COUNT = 100;
    /** Stands for a null input, as null means that there is no success. */
    private static final Object NULL_INPUT = new Object();

    private final List<@Nullable Object[]> inputChunks = new ArrayList<>();
    private final List<@Nullable Object[]> valueChunks = new ArrayList<>();
    private final int chunkBits;
    private final boolean failsImmediately;
    // The chunk that was written last, which the next success most likely belongs in too.
    private @Nullable Object[] currentInputs = {};
    private @Nullable Object[] currentValues = {};
    private long currentStartIndex;
    private int successCount;

    public ListSink(Iterable<?> inputs, long maxFailures, boolean failsImmediately) {
        super(maxFailures);
        int inputCount = inputs instanceof Collection<?> collection ? collection.size() : ASSUMED_INPUT_COUNT;
        chunkBits = Math.min(MAX_CHUNK_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(inputCount));
        this.failsImmediately = failsImmediately;
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, R value) {
        if (index < currentStartIndex || index >= currentStartIndex + currentValues.length) {
            selectChunk(Math.toIntExact(index) >>> chunkBits);
        }
        currentValues[(int) (index - currentStartIndex)] = value;
        currentInputs[(int) (index - currentStartIndex)] = input == null ? NULL_INPUT : input;
        successCount++;
    }

    private void selectChunk(int chunk) {
        while (chunk >= valueChunks.size()) {
            inputChunks.add(new Object[1 << chunkBits]);
            valueChunks.add(new Object[1 << chunkBits]);
        }
        currentInputs = inputChunks.get(chunk);
        currentValues = valueChunks.get(chunk);
        currentStartIndex = (long) chunk << chunkBits;
    }

    @Override
    public boolean failsImmediately() {
        return failsImmediately;
    }

    @Override
    public boolean hasListener() {
        return false;
    }

    /** For a job whose inputs have all succeeded. The list keeps neither the inputs nor this sink. */
    @SuppressWarnings({"unchecked", "NullAway"}) // Every element is an R.
    public List<R> getValues() {
        IntFunction<@Nullable Object> values = createReader(valueChunks, chunkBits);
        return new ListView<>(successCount, (IntFunction<R>) values);
    }

    @Override
    @SuppressWarnings("unchecked") // Every value is an R.
    public List<InputOutcome<R>> getRetainedOutcomes() {
        IntFunction<@Nullable Object> inputs = createReader(inputChunks, chunkBits);
        IntFunction<@Nullable Object> values = createReader(valueChunks, chunkBits);
        int[] indices = IntStream.range(0, Math.toIntExact(source.getReadCount()))
                .filter(index -> inputs.apply(index) != null || retained.containsKey((long) index))
                .toArray();
        return new ListView<>(indices.length, position -> {
            int index = indices[position];
            Object input = inputs.apply(index);
            return input == null
                    ? Objects.requireNonNull(retained.get((long) index))
                    : createOutcome(index, input == NULL_INPUT ? null : input, (R) values.apply(index), null);
        });
    }

    private static IntFunction<@Nullable Object> createReader(List<@Nullable Object[]> chunks, int bits) {
        return index -> index >>> bits < chunks.size() ? chunks.get(index >>> bits)[index & ((1 << bits) - 1)] : null;
    }
}
