package dev.inflight.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** An API server's view of its clients, on the real clock: what started when, and the peak in flight. */
final class CountingApi {
    private record Start(int client, long weight, long nanos) {}

    private final List<Start> starts = new ArrayList<>();
    private int inFlight;
    private int peak;

    CompletableFuture<Integer> call(int client, long weight, Duration duration) {
        return call(
                client,
                weight,
                new CompletableFuture<Integer>().completeOnTimeout(0, duration.toNanos(), TimeUnit.NANOSECONDS));
    }

    /** Starts a call that is in flight until {@code end} completes. */
    CompletableFuture<Integer> call(int client, long weight, CompletableFuture<?> end) {
        synchronized (this) {
            starts.add(new Start(client, weight, System.nanoTime()));
            inFlight++;
            peak = Math.max(peak, inFlight);
        }
        return end.thenApply(_ -> finishCall(client));
    }

    synchronized int getInFlight() {
        return inFlight;
    }

    synchronized int getPeak() {
        return peak;
    }

    synchronized int getStartCount() {
        return starts.size();
    }

    /** Returns the highest weight that started in any window of {@code period}. */
    synchronized long getMaxWindowWeight(Duration period) {
        long maxWeight = 0;
        long weight = 0;
        int firstIndex = 0;
        for (Start start : starts) {
            weight += start.weight();
            while (start.nanos() - starts.get(firstIndex).nanos() >= period.toNanos()) {
                weight -= starts.get(firstIndex++).weight();
            }
            maxWeight = Math.max(maxWeight, weight);
        }
        return maxWeight;
    }

    /** Returns the largest relative deviation of a client's starts from an equal share, while all clients were busy. */
    synchronized double getMaxShareDeviation() {
        Map<Integer, List<Start>> startsByClient = starts.stream().collect(Collectors.groupingBy(Start::client));
        long fromNanos = startsByClient.values().stream()
                .mapToLong(list -> list.getFirst().nanos())
                .max()
                .orElseThrow();
        long toNanos = startsByClient.values().stream()
                .mapToLong(list -> list.getLast().nanos())
                .min()
                .orElseThrow();
        var counts = startsByClient.values().stream()
                .mapToLong(list -> list.stream()
                        .filter(start -> start.nanos() >= fromNanos && start.nanos() <= toNanos)
                        .count())
                .summaryStatistics();
        // Clients that never overlapped have not shared at all.
        return counts.getSum() == 0
                ? 1
                : Math.max(counts.getMax() / counts.getAverage() - 1, 1 - counts.getMin() / counts.getAverage());
    }

    private synchronized int finishCall(int client) {
        inFlight--;
        return client;
    }
}
