package dev.inflight.simulation;

import dev.inflight.workload.KeyedInputs;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The times of a scheduler without overhead that follows the rule of {@code perKey}: keys with a free slot and a waiting
 * input are served round-robin. Inputs are read until some key can start, and then until a previously idle key is in the
 * ready queue. It does not use the library, so that it can verify it.
 */
public record KeyedIdeal(long finishNanos, double meanNanosToResult) {
    private static final int READ_AHEAD = 10_000;

    public static KeyedIdeal of(KeyedInputs inputs, int limit, int perKey) {
        return new Scheduler(inputs, limit, perKey).run();
    }

    private static final class Key {
        final Queue<Integer> waiting = new ArrayDeque<>();
        int inFlight;
        boolean inReadyQueue;
    }

    private record Call(long endNanos, int sequenceNumber, Key key) {}

    private static final class Scheduler {
        private final KeyedInputs inputs;
        private final int limit;
        private final int perKey;
        private final Map<Integer, Key> keys = new HashMap<>();
        private final Queue<Key> readyQueue = new ArrayDeque<>();
        private final Queue<Call> inFlight =
                new PriorityQueue<>(Comparator.comparingLong(Call::endNanos).thenComparingInt(Call::sequenceNumber));
        private @Nullable Key newKey;
        private int readCount;
        private int startedCount;
        private long nowNanos;

        Scheduler(KeyedInputs inputs, int limit, int perKey) {
            this.inputs = inputs;
            this.limit = limit;
            this.perKey = perKey;
        }

        KeyedIdeal run() {
            double endNanosSum = 0;
            for (fillSlots(); !inFlight.isEmpty(); fillSlots()) {
                Call call = inFlight.remove();
                nowNanos = call.endNanos;
                endNanosSum += (double) nowNanos;
                call.key.inFlight--;
                enqueueIfReady(call.key);
            }
            return new KeyedIdeal(nowNanos, endNanosSum / startedCount);
        }

        private void fillSlots() {
            while (inFlight.size() < limit && (!readyQueue.isEmpty() || mayRead())) {
                if (readyQueue.isEmpty()) {
                    readInput();
                } else {
                    startCall(readyQueue.remove());
                }
            }
            while (newKey == null && mayRead()) {
                readInput();
            }
        }

        private void startCall(Key key) {
            if (key == newKey) {
                newKey = null;
            }
            key.inReadyQueue = false;
            key.inFlight++;
            inFlight.add(new Call(nowNanos + inputs.delays().getNanos(key.waiting.remove()), startedCount++, key));
            enqueueIfReady(key);
        }

        private boolean mayRead() {
            return readCount < inputs.keys().size() && readCount - startedCount < READ_AHEAD;
        }

        private void readInput() {
            Key key = keys.computeIfAbsent(inputs.getKey(readCount), _ -> new Key());
            if (key.inFlight == 0 && key.waiting.isEmpty()) {
                newKey = key;
            }
            key.waiting.add(readCount++);
            enqueueIfReady(key);
        }

        private void enqueueIfReady(Key key) {
            if (!key.inReadyQueue && key.inFlight < perKey && !key.waiting.isEmpty()) {
                key.inReadyQueue = true;
                readyQueue.add(key);
            }
        }
    }
}
