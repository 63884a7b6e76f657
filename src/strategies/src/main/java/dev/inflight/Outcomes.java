package dev.inflight;

import dev.inflight.internal.sink.InputOutcome;
import dev.inflight.internal.sink.JobRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The outcomes of a job that ran to its end, or that ended early at the user's request. All lists are unmodifiable and in
 * input order.
 *
 * @param <T> the type of the inputs
 * @param <R> the type of the values
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Outcomes<T extends @Nullable Object, R extends @Nullable Object> {
    /** An unbounded source has no last input. */
    private static final int MAX_UNREAD_INPUTS = 10_000_000;

    private final JobRecord<R> record;
    private final List<Outcome<T, R>> finished;

    Outcomes(JobRecord<R> record) {
        this.record = record;
        finished = Outcome.listOf(record);
    }

    /**
     * Returns one outcome for each input.
     *
     * @throws CompletionException if the job ended early, so that a partial result is never reported as complete
     */
    public List<Outcome<T, R>> all() {
        if (record.stopCause() != null) {
            throw new CompletionException(
                    "the job stopped early; finished() has its outcomes so far", record.stopCause());
        }
        return finished;
    }

    /** Returns the outcomes of the inputs that finished. */
    public List<Outcome<T, R>> finished() {
        return finished;
    }

    /**
     * Returns a failure for every input without a success. After an early end, that includes the inputs that were cut off
     * or never started, whose error is a {@link CancellationException}; those are read from the job's own iterator.
     *
     * @throws IllegalStateException if that iterator fails, or has more than ten million inputs left
     */
    public List<Outcome<T, R>> failures() {
        List<Outcome<T, R>> failures = new ArrayList<>();
        finished.stream().filter(outcome -> !outcome.succeeded()).forEach(failures::add);
        if (record.stopCause() != null) {
            addUnfinishedInputs(failures);
            failures.sort(Comparator.comparingLong(Outcome::index));
        }
        return Collections.unmodifiableList(failures);
    }

    /** Returns why the job ended early: {@link Job#stop}, or the failure that was one too many. */
    public Optional<Throwable> stoppedBy() {
        return Optional.ofNullable(record.stopCause());
    }

    @Override
    public String toString() {
        long failureCount =
                finished.stream().filter(outcome -> !outcome.succeeded()).count();
        return finished.size() + " finished, " + failureCount + " of them failed"
                + (record.stopCause() == null ? "" : ", stopped by " + record.stopCause());
    }

    private void addUnfinishedInputs(List<Outcome<T, R>> failures) {
        Throwable cutOff = createError("the job ended after this input had started");
        Throwable notStarted = createError("the job ended before this input had started");
        record.cutOff().forEach((index, input) -> failures.add(createFailure(index, input, cutOff)));
        record.unstarted().forEach((index, input) -> failures.add(createFailure(index, input, notStarted)));
        if (record.unread().stream().skip(MAX_UNREAD_INPUTS).findAny().isPresent()) {
            throw new IllegalStateException(
                    "more than " + MAX_UNREAD_INPUTS + " inputs never started; iterate over the ledger's remaining()");
        }
        record.unread().stream().forEach(next -> failures.add(createFailure(next.index(), next.input(), notStarted)));
    }

    private Outcome<T, R> createFailure(long index, @Nullable Object input, Throwable error) {
        return new Outcome<>(new InputOutcome<>(index, input, null, error));
    }

    private Throwable createError(String message) {
        return new CancellationException(message).initCause(record.stopCause());
    }
}
