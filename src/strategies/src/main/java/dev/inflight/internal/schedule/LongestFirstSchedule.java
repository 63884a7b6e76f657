package dev.inflight.internal.schedule;

import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Reads all the inputs that it may, and hands them out in order of falling cost; equal costs keep input order. */
public final class LongestFirstSchedule extends Schedule {
    private record CostedInput(IndexedInput input, double cost) {}

    private final ToDoubleFunction<@Nullable Object> getCost;
    /** The next input is the last. */
    private final List<CostedInput> pending = new ArrayList<>();

    public LongestFirstSchedule(InputSource source, ToDoubleFunction<@Nullable Object> getCost) {
        super(source);
        this.getCost = getCost;
    }

    @Override
    public boolean hasNext() {
        if (pending.isEmpty()) {
            while (source.hasNext()) {
                // Added first, so that the ledger has the input if getCost throws.
                IndexedInput read = source.next();
                pending.add(new CostedInput(read, 0));
                pending.set(pending.size() - 1, new CostedInput(read, getCost.applyAsDouble(read.input())));
            }
            Collections.reverse(pending);
            pending.sort((first, second) -> Double.compare(first.cost(), second.cost()));
        }
        return !pending.isEmpty();
    }

    @Override
    public IndexedInput next() {
        return pending.removeLast().input();
    }

    @Override
    public List<IndexedInput> getPendingInputs() {
        return pending.stream().map(CostedInput::input).toList();
    }
}
