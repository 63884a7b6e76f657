package dev.inflight.internal.sink;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A job's outcomes with their inputs, filled in any order. It grows by chunks: nothing is copied, and the chunk being
 * filled is young, where the collector's write barrier is cheapest. An outcome object is created only when it is read.
 */
final class OutcomeBuffer<R extends @Nullable Object> {
    private record Failure(Throwable error) {}

    private static final int CHUNK_BITS = 10;
    private static final int CHUNK_SIZE = 1 << CHUNK_BITS;
    private static final int MIN_GROWTH = 16;
    /** Stands for a null input, as null means that there is no outcome. */
    private static final Object NULL_INPUT = new Object();

    // Only the first chunk may be short.
    private @Nullable Object[][] inputs;
    private @Nullable Object[][] values;
    // The chunk that was written last, which the next outcome most likely belongs in too.
    private @Nullable Object[] currentInputs;
    private @Nullable Object[] currentValues;
    private long currentStartIndex;
    private int size;
    /** Whether there is known to be no gap. */
    private boolean complete;

    OutcomeBuffer(int expectedSize) {
        currentInputs = new Object[Math.min(expectedSize, CHUNK_SIZE)];
        currentValues = new Object[currentInputs.length];
        inputs = new @Nullable Object[][] {currentInputs};
        values = new @Nullable Object[][] {currentValues};
    }

    void putValue(long index, @Nullable Object input, @Nullable Object value) {
        long offset = index - currentStartIndex;
        if (offset < 0 || offset >= currentValues.length) {
            offset = selectChunk(Math.toIntExact(index));
        }
        size++;
        currentValues[(int) offset] = value;
        currentInputs[(int) offset] = input == null ? NULL_INPUT : input;
    }

    void putError(long index, @Nullable Object input, Throwable error) {
        putValue(index, input, new Failure(error));
    }

    /** Notes that every input has an outcome, which saves a search for gaps. */
    void markComplete() {
        complete = true;
    }

    /** For a job whose inputs have all succeeded. The list does not keep the inputs. */
    @SuppressWarnings({"unchecked", "NullAway"}) // Every element below size is an R.
    List<R> getValues() {
        @Nullable Object[][] chunks = values;
        return new ListView<R>(size, index -> (R) getElement(chunks, index));
    }

    List<InputOutcome<R>> getOutcomes() {
        if (complete) {
            return new ListView<InputOutcome<R>>(size, this::getOutcome);
        }
        int[] indices = IntStream.range(0, inputs.length)
                .filter(chunk -> inputs[chunk] != null)
                .flatMap(chunk -> IntStream.range(0, inputs[chunk].length).map(offset -> chunk * CHUNK_SIZE + offset))
                .filter(index -> getElement(inputs, index) != null)
                .toArray();
        return new ListView<InputOutcome<R>>(indices.length, position -> getOutcome(indices[position]));
    }

    @SuppressWarnings("unchecked") // What is no Failure is an R.
    private InputOutcome<R> getOutcome(int index) {
        Object input = getElement(inputs, index) == NULL_INPUT ? null : getElement(inputs, index);
        Object value = getElement(values, index);
        return value instanceof Failure(Throwable error)
                ? new InputOutcome<R>(index, input, null, error)
                : new InputOutcome<R>(index, input, (R) value, null);
    }

    private static @Nullable Object getElement(@Nullable Object[][] chunks, int index) {
        return chunks[index >>> CHUNK_BITS][index & (CHUNK_SIZE - 1)];
    }

    /** Makes the chunk that holds {@code index} the current one, and returns the offset in it. */
    private int selectChunk(int index) {
        int chunk = index >>> CHUNK_BITS;
        int offset = index & (CHUNK_SIZE - 1);
        values = ensureCapacity(values, chunk, offset);
        inputs = ensureCapacity(inputs, chunk, offset);
        currentValues = values[chunk];
        currentInputs = inputs[chunk];
        currentStartIndex = (long) chunk << CHUNK_BITS;
        return offset;
    }

    private static @Nullable Object[][] ensureCapacity(@Nullable Object[][] existing, int chunk, int offset) {
        @Nullable Object[][] chunks = chunk < existing.length ? existing : Arrays.copyOf(existing, 2 * chunk);
        if (chunks[chunk] == null) {
            chunks[chunk] = new Object[CHUNK_SIZE];
        } else if (offset >= chunks[chunk].length) {
            chunks[chunk] = Arrays.copyOf(chunks[chunk], Math.min(2 * offset + MIN_GROWTH, CHUNK_SIZE));
        }
        return chunks;
    }
}
