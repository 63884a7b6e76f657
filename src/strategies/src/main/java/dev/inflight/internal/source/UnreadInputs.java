package dev.inflight.internal.source;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The inputs that an ended job never read. They are read on demand and then kept. It is thread-safe. */
public final class UnreadInputs {
    private final InputSource source;
    private final List<@Nullable Object> inputs = new ArrayList<>();
    /** Why the other inputs cannot be known. */
    private @Nullable Throwable failure;

    public UnreadInputs(InputSource source, @Nullable Throwable failure) {
        this.source = source;
        this.failure = failure;
    }

    /** Returns a lazy stream, which throws at its end if reading has failed. */
    public Stream<IndexedInput> stream() {
        return IntStream.iterate(0, this::tryRead, offset -> offset + 1).mapToObj(this::getInput);
    }

    private synchronized boolean tryRead(int offset) {
        try {
            if (offset == inputs.size() && failure == null && source.isInputAvailable()) {
                inputs.add(source.takeInput());
            }
        } catch (RuntimeException e) {
            failure = e;
        }
        if (offset >= inputs.size() && failure != null) {
            throw new IllegalStateException("the other inputs are unknown, as reading them failed", failure);
        }
        return offset < inputs.size();
    }

    private synchronized IndexedInput getInput(int offset) {
        return new IndexedInput(source.getReadCount() + offset, inputs.get(offset));
    }
}
