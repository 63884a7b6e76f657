package dev.inflight.internal.source;

import dev.inflight.internal.concurrent.JobControl;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a job's inputs come from, and how many it has read. Only the job's owner calls it. Inputs pass through untyped. */
public abstract class InputSource {
    private long readCount;
    private long readLimit = Long.MAX_VALUE;
    private boolean failed;

    /** Comes first. The source wakes the job when an input arrives from another thread. */
    public void open(JobControl job) {}

    /** Returns whether an input is available now. */
    protected abstract boolean isInputAvailable();

    protected abstract @Nullable Object takeInput();

    /** After {@link #isInputAvailable} has returned false: returns whether nothing but the job's own results can add one. */
    protected boolean hasEnded() {
        return true;
    }

    /** Returns whether the next input is in memory already, so that reading ahead costs next to nothing. */
    public boolean isInMemory() {
        return false;
    }

    /** Returns whether {@link #acknowledge} has an effect that the job's future must wait for. */
    public boolean recordsSuccesses() {
        return false;
    }

    /** Notes that the outcome of the input read at {@code index} has been delivered. */
    public void acknowledge(long index, boolean succeeded) {}

    /** Returns the index in the user's inputs of the unacknowledged input read at {@code index}. */
    public long getOriginalIndex(long index) {
        return index;
    }

    /** Returns how many inputs it has withheld from the job because they succeeded earlier. Any thread may ask. */
    public long getSkippedCount() {
        return 0;
    }

    /**
     * Comes last. It adds to {@code cutOff} the inputs whose output may have been lost, and then calls {@code onClosed}, on any
     * thread, with its error or null.
     */
    public void close(Map<Long, @Nullable Object> cutOff, Consumer<@Nullable Throwable> onClosed) {
        onClosed.accept(null);
    }

    public final boolean hasNext() {
        return readCount < readLimit && checkAvailable();
    }

    public final IndexedInput next() {
        try {
            Object input = takeInput();
            return new IndexedInput(readCount++, input);
        } catch (Throwable e) {
            failed = true;
            throw e;
        }
    }

    public final boolean isExhausted() {
        return !failed && !checkAvailable() && hasEnded();
    }

    public final long getReadCount() {
        return readCount;
    }

    /** Lets the job read only the first {@code inputCount} inputs, until this is called again. */
    public final void setReadLimit(long inputCount) {
        readLimit = inputCount;
    }

    /** Returns whether it has thrown. */
    public final boolean hasFailed() {
        return failed;
    }

    private boolean checkAvailable() {
        try {
            return isInputAvailable();
        } catch (Throwable e) {
            failed = true;
            throw e;
        }
    }
}
