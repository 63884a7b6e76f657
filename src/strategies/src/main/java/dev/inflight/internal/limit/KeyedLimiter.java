package dev.inflight.internal.limit;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Limiter} for each key, created on first use. A key is evicted only while nothing uses it and a new limiter
 * would enforce the same quotas and pause. Each creation examines a few of the oldest keys, so no thread is needed.
 */
public final class KeyedLimiter {
    /** So many keys are kept although idle, with what they have learned. */
    private static final int MIN_RETAINED_KEYS = 10_000;

    private static final int KEYS_EXAMINED_PER_CREATION = 3;

    /** A key's limiter. The key is in use from {@link #retain} until {@link #release}. */
    public record Entry(Limiter limiter, AtomicInteger userCount) {
        public void release() {
            userCount.decrementAndGet();
        }
    }

    public final LimiterSettings settings;
    private final LinkedHashMap<@Nullable Object, Entry> entries = new LinkedHashMap<>();

    public KeyedLimiter(LimiterSettings settings) {
        this.settings = settings;
    }

    public synchronized int getKeyCount() {
        return entries.size();
    }

    /** Returns the key's entry. If it is new, {@code startedCount} attempts have started without its limiter. */
    public synchronized Entry retain(@Nullable Object key, int startedCount) {
        Entry entry = retainIfPresent(key);
        if (entry == null) {
            evictIdleKeys();
            Limiter limiter = new Limiter(settings, settings.store() == null ? "" : String.valueOf(key), startedCount);
            entry = new Entry(limiter, new AtomicInteger(1));
            entries.put(key, entry);
        }
        return entry;
    }

    public synchronized @Nullable Entry retainIfPresent(@Nullable Object key) {
        Entry entry = entries.get(key);
        if (entry != null) {
            entry.userCount.incrementAndGet();
            entries.putLast(key, entry);
        }
        return entry;
    }

    private void evictIdleKeys() {
        for (int count = 0; count < KEYS_EXAMINED_PER_CREATION && entries.size() >= MIN_RETAINED_KEYS; count++) {
            Map.Entry<@Nullable Object, Entry> oldest = entries.pollFirstEntry();
            Entry entry = oldest.getValue();
            if (entry.userCount.get() > 0 || !entry.limiter.tryEvict()) {
                entries.putLast(oldest.getKey(), entry);
            }
        }
    }
}
