package dev.inflight;

import dev.inflight.internal.job.InputOutcome;
import dev.inflight.internal.job.JobRecord;
import dev.inflight.internal.job.ListView;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * What became of one input: a value or an error.
 *
 * @param <R> the type of the value
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Outcome<R extends @Nullable Object> {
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

    static <R extends @Nullable Object> List<Outcome<R>> listOf(JobRecord<R> record) {
        List<InputOutcome<R>> outcomes = record.getOutcomes().get();
        return new ListView<Outcome<R>>(outcomes.size(), position -> new Outcome<R>(outcomes.get(position)));
    }

    /** The input's index in input order, from 0. */
    public long index() {
        return index;
    }

    /** The input. */
    public @Nullable Object input() {
        return input;
    }

    /**
     * The input, as its own type.
     *
     * @throws ClassCastException if it is of another
     */
    @SuppressWarnings("NullAway") // Null only if the user gave null.
    public <T> T input(Class<T> type) {
        return type.cast(input);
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
        return other instanceof Outcome<?> that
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
