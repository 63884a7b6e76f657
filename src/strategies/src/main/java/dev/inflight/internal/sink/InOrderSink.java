package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.InputSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Delivers values in input order, as far as they are requested, and lets the job read only a buffer's length ahead. */
public class InOrderSink<R extends @Nullable Object> extends StreamingSink<R> {
    private final int bufferSize;
    private final Consumer<? super R> consumer;
    private final AtomicLong requestedCount;
    /** What waits for its turn, by index. */
    private final Map<Long, InputOutcome<R>> buffered = new HashMap<>();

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
        } else {
            buffered.put(index, new InputOutcome<R>(index, input, value, null));
        }
    }

    @Override
    @SuppressWarnings("NullAway") // The buffer holds successes.
    public void flush() {
        while (buffered.containsKey(deliveredCount)
                && tryDeliverNext(buffered.get(deliveredCount).value())) {
            buffered.remove(deliveredCount - 1);
        }
    }

    /** A result behind one that has arrived waits only for the subscriber. */
    @Override
    public boolean holdsResult(long index) {
        return index > deliveredCount && !buffered.containsKey(deliveredCount);
    }

    @Override
    public boolean isEmpty() {
        return buffered.isEmpty();
    }

    @Override
    Stream<InputOutcome<R>> getBufferedOutcomes() {
        return buffered.values().stream();
    }

    private boolean tryDeliverNext(R value) {
        if (deliveredCount >= requestedCount.get() || !this.<R>deliver(consumer, value)) {
            return false;
        }
        source.acknowledge(deliveredCount, true);
        source.setReadLimit(++deliveredCount + bufferSize);
        return true;
    }
}
