package dev.inflight.internal.schedule;

import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decorates an {@link InputSource} with a strategy's rule for the order in which inputs start, and for which must finish
 * first. The job counts what is in flight, and only its owner calls this.
 */
public abstract class Schedule {
    public final InputSource source;

    Schedule(InputSource source) {
        this.source = source;
    }

    /** Returns whether an input may start, given a free slot. If so, {@link #next} may follow. */
    public abstract boolean hasNext();

    public IndexedInput next() {
        return source.next();
    }

    /** Notes that an input has its outcome. Returns a failure that was deferred and whose turn has now come. */
    public @Nullable Throwable onOutcome(long index) {
        return null;
    }

    /** Returns whether {@link #deferFailure} never defers one. */
    public boolean failsImmediately() {
        return true;
    }

    /** Notes a failure at {@code index} that ends the job, and returns whether that must wait for earlier inputs. */
    public boolean deferFailure(long index, Throwable cause) {
        return false;
    }

    /** Returns the inputs that it has read and not handed out. */
    public List<IndexedInput> getPendingInputs() {
        return List.of();
    }
}
