package dev.inflight;

import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.source.IndexedInput;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of each input of a job that has ended, in whatever way. Everything is in input order, and can be read any
 * number of times. An input that is nowhere here went to the job's listener or consumer, or succeeded in a {@code forEach}.
 *
 * @param <T> the type of the inputs
 * @param <R> the type of one input's result
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Ledger<T extends @Nullable Object, R extends @Nullable Object> {
    private final JobRecord<R> record;
    private final List<Outcome<T, R>> finished;

    Ledger(JobRecord<R> record) {
        this.record = record;
        finished = Outcome.listOf(record);
    }

    /**
     * Returns the outcomes that the job has: all of them for {@code map} and {@code mapOutcomes}, and otherwise those that
     * it could not deliver, such as the failure that stopped it.
     */
    public List<Outcome<T, R>> finished() {
        return finished;
    }

    /** Returns the inputs that were started and have no outcome. Their calls may or may not have had their effect. */
    @SuppressWarnings("unchecked") // These are the job's inputs.
    public List<T> cutOff() {
        return (List<T>)
                Collections.unmodifiableList(new ArrayList<>(record.cutOff().values()));
    }

    /**
     * Returns the inputs that were never started. This reads on from the job's own iterator and keeps what it reads, so the
     * source must still be open the first time. If that iterator has thrown, this one throws at its end.
     */
    public Iterable<T> notStarted() {
        return () -> appendUnread(record.unstarted());
    }

    /**
     * Returns the inputs for a rerun: those whose outcome here is a failure or was not delivered, those cut off and those
     * {@linkplain #notStarted never started}.
     */
    public Iterable<T> remaining() {
        return () -> {
            Map<Long, @Nullable Object> inputs = new TreeMap<>(record.unstarted());
            inputs.putAll(record.cutOff());
            for (Outcome<T, R> outcome : finished()) {
                if (!outcome.succeeded() || record.sink().hasListener()) {
                    inputs.put(outcome.index(), outcome.input());
                }
            }
            return appendUnread(inputs);
        };
    }

    /** Returns why the job ended before its inputs did. */
    public Optional<Throwable> stoppedBy() {
        return Optional.ofNullable(record.stopCause());
    }

    @SuppressWarnings("unchecked") // These are the job's inputs.
    private Iterator<T> appendUnread(Map<Long, @Nullable Object> inputs) {
        return (Iterator<T>)
                Stream.concat(inputs.values().stream(), record.unread().stream().map(IndexedInput::input))
                        .iterator();
    }
}
