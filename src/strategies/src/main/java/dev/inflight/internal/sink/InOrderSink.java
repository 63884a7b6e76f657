package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.InputSource;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Delivers values in input order, as far as they are requested, and lets the job read only a buffer's length ahead. */
public class InOrderSink<R extends @Nullable Object> extends StreamingSink<R> {
    private static final int INITIAL_RING_SIZE = 16;

    private final int bufferSize;
    private final Consumer<? super R> consumer;
    private final AtomicLong requestedCount;
    /** What waits for its turn, at its index modulo the length, which is a power of two. */
    private @Nullable InputOutcome<?>[] ring = new InputOutcome<?>[INITIAL_RING_SIZE];

    private int bufferedCount;
    private long deliveredCount;

    public InOrderSink(int bufferSize, Consumer<? super R> consumer, long requestedCount) {
        this.bufferSize = bufferSize;
        this.consumer = consumer;
        this.requestedCount = new AtomicLong(requestedCount);
    }

    /** Any thread may call it, and must then wake the job. */
    public void request(long count) {
        requestedCount.accumulateAndGet(count, (sum, added) -> sum + added < 0 ? Long.MAX_VALUE : sum + added);
    }

    @Override
    public void connect(JobControl connected, InputSource connectedSource) {
        super.connect(connected, connectedSource);
        source.setReadLimit(bufferSize);
    }

    @Override
    public boolean hasListener() {
        return true;
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, R value) {
        if (index == deliveredCount && tryDeliverNext(value)) {
            flush();
            return;
        }
        while (index - deliveredCount >= ring.length) {
            growRing();
        }
        ring[getRingIndex(index)] = new InputOutcome<R>(index, input, value, null);
        bufferedCount++;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The ring holds successes of R.
    public void flush() {
        while (bufferedCount > 0) {
            int ringIndex = getRingIndex(deliveredCount);
            InputOutcome<R> next = (InputOutcome<R>) ring[ringIndex];
            if (next == null || !tryDeliverNext(next.value())) {
                return;
            }
            ring[ringIndex] = null;
            bufferedCount--;
        }
    }

    /** A result behind one that has arrived waits only for the subscriber. */
    @Override
    public boolean holdsResult(long index) {
        return index > deliveredCount && ring[getRingIndex(deliveredCount)] == null;
    }

    @Override
    public boolean isEmpty() {
        return bufferedCount == 0;
    }

    @Override
    @SuppressWarnings("unchecked") // The ring holds outcomes of R.
    Stream<InputOutcome<R>> getBufferedOutcomes() {
        return Arrays.stream(ring).filter(Objects::nonNull).map(outcome -> (InputOutcome<R>) outcome);
    }

    private boolean tryDeliverNext(R value) {
        if (deliveredCount >= requestedCount.get() || !this.<R>deliver(consumer, value)) {
            return false;
        }
        source.acknowledge(deliveredCount, true);
        source.setReadLimit(++deliveredCount + bufferSize);
        return true;
    }

    private int getRingIndex(long index) {
        return (int) index & (ring.length - 1);
    }

    private void growRing() {
        @Nullable InputOutcome<?>[] smaller = ring;
        ring = new InputOutcome<?>[2 * smaller.length];
        for (InputOutcome<?> outcome : smaller) {
            if (outcome != null) {
                ring[getRingIndex(outcome.index())] = outcome;
            }
        }
    }
}
