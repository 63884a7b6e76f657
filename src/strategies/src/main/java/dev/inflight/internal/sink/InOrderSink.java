package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.InputSource;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Delivers values in input order, as far as they are requested, and lets the job read only a buffer's length ahead. */
public class InOrderSink<R extends @Nullable Object> extends ResultSink<R> {
    private final int bufferSize;
    private final Consumer<? super R> consumer;
    private final AtomicLong requestedCount;
    private long deliveredCount;

    public InOrderSink(int bufferSize, Consumer<? super R> consumer, long requestedCount) {
        super(0);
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
    public void onSuccess(long index, @Nullable Object input, R value) {
        if (index == deliveredCount && tryDeliverNext(value)) {
            flush();
        } else {
            retained.put(index, createOutcome(index, input, value, null));
        }
    }

    @Override
    @SuppressWarnings("NullAway") // Without an error, the value is an R.
    public void flush() {
        InputOutcome<R> next = retained.get(deliveredCount);
        while (next != null && next.error() == null && tryDeliverNext(next.value())) {
            retained.remove(deliveredCount - 1);
            next = retained.get(deliveredCount);
        }
    }

    @Override
    public boolean isEmpty() {
        return retained.isEmpty();
    }

    /** A result behind one that has arrived waits only for the subscriber. */
    @Override
    public boolean holdsResult(long index) {
        return index > deliveredCount && !retained.containsKey(deliveredCount);
    }

    private boolean tryDeliverNext(R value) {
        if (deliveredCount >= requestedCount.get() || !deliver(consumer, value)) {
            return false;
        }
        source.acknowledge(deliveredCount, true);
        source.setReadLimit(++deliveredCount + bufferSize);
        return true;
    }
}
