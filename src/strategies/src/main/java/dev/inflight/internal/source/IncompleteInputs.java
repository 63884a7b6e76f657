package dev.inflight.internal.source;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NoSuchElementException;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The inputs of an ended job that have no outcome. Those that it never read are read on demand and then kept. */
public final class IncompleteInputs {
    public static final IncompleteInputs NONE =
            new IncompleteInputs(new TreeMap<>(), new TreeMap<>(), new IteratorInputSource(List.of()), null);

    private final NavigableMap<Long, @Nullable Object> cutOff;
    private final NavigableMap<Long, @Nullable Object> unstarted;
    private final long firstUnreadIndex;
    private final InputSource source;
    private final List<@Nullable Object> unread = new ArrayList<>();
    private boolean sourceEnded;
    /** Why the unread inputs cannot be known. */
    private @Nullable Throwable sourceFailure;

    public IncompleteInputs(
            NavigableMap<Long, @Nullable Object> cutOff,
            NavigableMap<Long, @Nullable Object> unstarted,
            InputSource source,
            @Nullable Throwable sourceFailure) {
        this.cutOff = cutOff;
        this.unstarted = unstarted;
        firstUnreadIndex = source.getReadCount();
        this.source = source;
        this.sourceFailure = sourceFailure;
    }

    /** Returns the same inputs under other indices. */
    public IncompleteInputs mapIndices(UnaryOperator<Long> mapIndex) {
        IncompleteInputs mapped = new IncompleteInputs(new TreeMap<>(), new TreeMap<>(), source, sourceFailure);
        cutOff.forEach((index, input) -> mapped.cutOff.put(mapIndex.apply(index), input));
        unstarted.forEach((index, input) -> mapped.unstarted.put(mapIndex.apply(index), input));
        return mapped;
    }

    /** Adds an input whose output may have been lost. It comes before the ledger is published. */
    public void addCutOff(long index, @Nullable Object input) {
        cutOff.put(index, input);
    }

    /** Returns the inputs that were started, by index. */
    public NavigableMap<Long, @Nullable Object> getCutOff() {
        return Collections.unmodifiableNavigableMap(cutOff);
    }

    /** Returns the inputs that were read and never started, by index. */
    public NavigableMap<Long, @Nullable Object> getUnstarted() {
        return Collections.unmodifiableNavigableMap(unstarted);
    }

    public long getFirstUnreadIndex() {
        return firstUnreadIndex;
    }

    /** Returns {@code known} and then the inputs that the job never read. It throws where those cannot be known. */
    public Iterator<@Nullable Object> appendUnread(Iterator<@Nullable Object> known) {
        return new Iterator<@Nullable Object>() {
            private int offset;

            @Override
            public boolean hasNext() {
                return known.hasNext() || hasUnread(offset);
            }

            @Override
            public @Nullable Object next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return known.hasNext() ? known.next() : getUnread(offset++);
            }
        };
    }

    private synchronized boolean hasUnread(int offset) {
        if (offset == unread.size() && sourceFailure == null && !sourceEnded) {
            try {
                sourceEnded = !source.isInputAvailable();
                if (!sourceEnded) {
                    unread.add(source.takeInput());
                }
            } catch (RuntimeException e) {
                sourceFailure = e;
            }
        }
        if (offset == unread.size() && sourceFailure != null) {
            throw new IllegalStateException("the other inputs are unknown, as reading them failed", sourceFailure);
        }
        return offset < unread.size();
    }

    private synchronized @Nullable Object getUnread(int offset) {
        return unread.get(offset);
    }
}
