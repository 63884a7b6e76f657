package dev.inflight.internal.schedule;

import dev.inflight.internal.source.InputSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Reads all the inputs that it may, and hands them out in order of falling cost; equal costs keep input order. */
public final class LongestFirstSchedule extends Schedule {
    private static final int INITIAL_CAPACITY = 16;

    private final ToDoubleFunction<@Nullable Object> getCost;
    private final List<@Nullable Object> inputs = new ArrayList<>();
    /** The index in input order of the first of {@code inputs}. */
    private long baseIndex;
    /** Offsets into {@code inputs}. */
    private int[] order = {};

    private int takenCount;

    public LongestFirstSchedule(InputSource source, ToDoubleFunction<@Nullable Object> getCost) {
        super(source);
        this.getCost = getCost;
    }

    @Override
    public boolean hasNext() {
        if (takenCount == order.length && source.hasNext()) {
            readAvailableInputs();
        }
        return takenCount < order.length;
    }

    @Override
    public @Nullable Object next() {
        return inputs.set(order[takenCount++], null);
    }

    @Override
    public long getLastIndex() {
        return baseIndex + order[takenCount - 1];
    }

    @Override
    public boolean hasPendingInputs() {
        return takenCount < inputs.size();
    }

    @Override
    public void drainPendingInputsTo(Map<Long, @Nullable Object> pending) {
        for (int position = takenCount; position < inputs.size(); position++) {
            // There is no order yet if reading failed.
            int offset = order.length == 0 ? position : order[position];
            pending.put(baseIndex + offset, inputs.get(offset));
        }
    }

    private void readAvailableInputs() {
        inputs.clear();
        baseIndex = source.getReadCount();
        order = new int[0];
        takenCount = 0;
        long[] sortKeys = new long[INITIAL_CAPACITY];
        for (int offset = 0; source.hasNext(); offset++) {
            Object input = source.next();
            inputs.add(input);
            if (offset == sortKeys.length) {
                sortKeys = Arrays.copyOf(sortKeys, 2 * offset);
            }
            sortKeys[offset] = toSortKey(getCost.applyAsDouble(input));
        }
        order = sortOffsets(sortKeys, inputs.size());
    }

    /** Returns a number that rises as the cost falls, in the order of {@link Double#compare}. */
    private static long toSortKey(double cost) {
        long bits = Double.doubleToLongBits(cost);
        return ~(bits ^ ((bits >> (Long.SIZE - 1)) & Long.MAX_VALUE));
    }

    /** Sorts primitives, which is several times quicker than objects: each key with its offset in the lowest bits. */
    private static int[] sortOffsets(long[] sortKeys, int count) {
        long offsetMask = -1L >>> Long.numberOfLeadingZeros(count);
        long[] packed = new long[count];
        Arrays.setAll(packed, offset -> (sortKeys[offset] & ~offsetMask) | offset);
        Arrays.sort(packed);
        int[] offsets = new int[count];
        Arrays.setAll(offsets, position -> (int) (packed[position] & offsetMask));
        for (int position = 1; position < count; position++) {
            if (sortKeys[offsets[position - 1]] > sortKeys[offsets[position]]) {
                // Two costs differ only in the bits that the offsets replaced.
                return Arrays.stream(offsets)
                        .boxed()
                        .sorted(Comparator.comparingLong(offset -> sortKeys[offset]))
                        .mapToInt(Integer::intValue)
                        .toArray();
            }
        }
        return offsets;
    }
}
