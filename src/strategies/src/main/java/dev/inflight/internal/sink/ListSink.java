package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.Preconditions;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Collects every outcome, and ends the job at the first failure that is one too many. */
public final class ListSink<R extends @Nullable Object, V> extends ResultSink<R, V> {
    private final OutcomeBuffer<R> buffer;
    private final BiFunction<OutcomeBuffer<R>, JobRecord<R>, @Nullable V> createResult;
    private final boolean failsImmediately;
    private long allowedFailureCount;

    private ListSink(
            Iterable<?> inputs,
            long maxFailures,
            boolean failsImmediately,
            BiFunction<OutcomeBuffer<R>, JobRecord<R>, @Nullable V> createResult) {
        allowedFailureCount = Preconditions.requireAtLeast(0, "maxFailures", maxFailures);
        buffer = new OutcomeBuffer<>(inputs instanceof Collection<?> collection ? collection.size() : 0);
        this.failsImmediately = failsImmediately;
        this.createResult = createResult;
    }

    /** Returns a sink whose result is the list of values. */
    public static <R extends @Nullable Object> ListSink<R, List<R>> forValues(Iterable<?> inputs) {
        return new ListSink<R, List<R>>(
                inputs, 0, true, (buffer, record) -> record.stopCause() == null ? buffer.getValues() : null);
    }

    /** Returns a sink that has a result also after an early end that the user has asked for. */
    public static <R extends @Nullable Object, V> ListSink<R, V> forOutcomes(
            Iterable<?> inputs, long maxFailures, Function<JobRecord<R>, V> createResult) {
        return new ListSink<R, V>(inputs, maxFailures, false, (_, record) -> createResult.apply(record));
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, R value) {
        buffer.putValue(index, input, value);
    }

    @Override
    public FailureAction onFailure(long index, @Nullable Object input, Throwable error) {
        buffer.putError(index, input, error);
        return --allowedFailureCount >= 0 ? FailureAction.CONTINUE : FailureAction.STOP;
    }

    @Override
    public boolean failsImmediately() {
        return failsImmediately;
    }

    @Override
    public @Nullable V getResult(JobRecord<R> record) {
        if (record.stopCause() == null) {
            buffer.markComplete();
        }
        return createResult.apply(buffer, record);
    }

    @Override
    public List<InputOutcome<R>> getRetainedOutcomes() {
        return buffer.getOutcomes();
    }
}
