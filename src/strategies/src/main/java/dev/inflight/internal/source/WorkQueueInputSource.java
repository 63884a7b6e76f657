package dev.inflight.internal.source;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Roots, and the children that the job's own results add. Children go first, and all are read only as needed. */
public final class WorkQueueInputSource extends InputSource {
    private final InputSource roots;
    private final Queue<InputSource> children = new ArrayDeque<>();

    public WorkQueueInputSource(Iterable<?> roots) {
        this.roots = new IteratorInputSource(roots);
    }

    /** Adds one result's children once {@code listener} has returned. If anything throws, the ledger has the parent alone. */
    public void addChildren(Iterable<?> added, Runnable listener) {
        InputSource source = new IteratorInputSource(Objects.requireNonNull(added, "getChildren returned null"));
        boolean hasChildren = source.hasNext();
        listener.run();
        if (hasChildren) {
            children.add(source);
        }
    }

    @Override
    protected boolean isInputAvailable() {
        while (!children.isEmpty() && !children.element().hasNext()) {
            children.remove();
        }
        return !children.isEmpty() || roots.hasNext();
    }

    @Override
    protected @Nullable Object takeInput() {
        return getCurrentSource().next().input();
    }

    @Override
    public boolean isInMemory() {
        return getCurrentSource().isInMemory();
    }

    private InputSource getCurrentSource() {
        return children.isEmpty() ? roots : children.element();
    }
}
