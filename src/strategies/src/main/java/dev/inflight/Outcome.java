package dev.inflight;

import dev.inflight.internal.sink.InputOutcome;
import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.sink.ListView;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * What became of one input: a value or an error.
 *
 * @param <T> the type of the input
 * @param <R> the type of the value
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Outcome<T extends @Nullable Object, R extends @Nullable Object> {
    private final long index;
    private final @Nullable Object input;
    private final @Nullable R value;
    private final @Nullable Throwable error;

    Outcome(long index, @Nullable Object input, @Nullable R value, @Nullable Throwable error) {
        this.index = index;
        this.input = input;
        this.value = value;
        this.error = error;
    }

    Outcome(InputOutcome<R> outcome) {
        this(outcome.index(), outcome.input(), outcome.value(), outcome.error());
    }

    static <T extends @Nullable Object, R extends @Nullable Object> List<Outcome<T, R>> listOf(JobRecord<R> record) {
        List<InputOutcome<R>> outcomes = record.getOutcomes().get();
        return new ListView<Outcome<T, R>>(outcomes.size(), position -> new Outcome<T, R>(outcomes.get(position)));
    }

    /** The input's index in input order, from 0. */
    public long index() {
        return index;
    }

    /** The input. */
    @SuppressWarnings({"unchecked", "NullAway"}) // It is one of the job's inputs.
    public T input() {
        return (T) input;
    }

    /** Whether there is a value. */
    public boolean succeeded() {
        return error == null;
    }

    /**
     * The value.
     *
     * @throws CompletionException with the error as its cause, if the input failed
     */
    @SuppressWarnings("NullAway") // Without an error, the value is what the stage gave.
    public R value() {
        if (error != null) {
            throw new CompletionException("input " + index + " failed", error);
        }
        return value;
    }

    /** The error, if the input failed. */
    public Optional<Throwable> error() {
        return Optional.ofNullable(error);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Outcome<?, ?> that
                && index == that.index
                && Objects.equals(input, that.input)
                && Objects.equals(value, that.value)
                && Objects.equals(error, that.error);
    }

    @Override
    public int hashCode() {
        return Objects.hash(index, input, value, error);
    }

    @Override
    public String toString() {
        return index + (error == null ? ": " + value : " failed: " + error);
    }
}
