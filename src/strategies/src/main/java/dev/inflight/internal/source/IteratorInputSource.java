package dev.inflight.internal.source;

import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The elements of an {@link Iterable}. Its iterator's first {@code hasNext() == false} is final. */
public final class IteratorInputSource extends InputSource {
    private final Iterable<?> inputs;
    /** Created on first use, which is on the job's executor if it has one. */
    private @Nullable Iterator<?> iterator;

    public IteratorInputSource(Iterable<?> inputs) {
        this.inputs = Objects.requireNonNull(inputs, "inputs");
    }

    @Override
    protected boolean isInputAvailable() {
        if (iterator == null) {
            iterator = inputs.iterator();
        }
        if (iterator.hasNext()) {
            return true;
        }
        iterator = Collections.emptyIterator();
        return false;
    }

    @Override
    protected @Nullable Object takeInput() {
        return Objects.requireNonNull(iterator).next();
    }

    @Override
    public boolean isInMemory() {
        return inputs instanceof Collection<?>;
    }
}
