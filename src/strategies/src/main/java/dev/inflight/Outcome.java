package dev.inflight;

import dev.inflight.internal.sink.InputOutcome;
import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.sink.ListView;
import java.util.List;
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
    private final InputOutcome<R> outcome;

    Outcome(InputOutcome<R> outcome) {
        this.outcome = outcome;
    }

    static <T extends @Nullable Object, R extends @Nullable Object> List<Outcome<T, R>> listOf(JobRecord<R> record) {
        List<InputOutcome<R>> outcomes = record.sink().getRetainedOutcomes();
        return new ListView<>(outcomes.size(), position -> new Outcome<>(outcomes.get(position)));
    }

    /** The input's index in input order, from 0. */
    public long index() {
        return outcome.index();
    }

    /** The input. */
    @SuppressWarnings({"unchecked", "NullAway"}) // It is one of the job's inputs.
    public T input() {
        return (T) outcome.input();
    }

    /** Whether there is a value. */
    public boolean succeeded() {
        return outcome.error() == null;
    }

    /**
     * The value.
     *
     * @throws CompletionException with the error as its cause, if the input failed
     */
    @SuppressWarnings("NullAway") // Without an error, the value is what the stage gave.
    public R value() {
        if (!succeeded()) {
            throw new CompletionException("input " + index() + " failed", outcome.error());
        }
        return outcome.value();
    }

    /** The error, if the input failed. */
    public Optional<Throwable> error() {
        return Optional.ofNullable(outcome.error());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Outcome<?, ?> that && outcome.equals(that.outcome);
    }

    @Override
    public int hashCode() {
        return outcome.hashCode();
    }

    @Override
    public String toString() {
        return index() + (succeeded() ? ": " + outcome.value() : " failed: " + outcome.error());
    }
}
