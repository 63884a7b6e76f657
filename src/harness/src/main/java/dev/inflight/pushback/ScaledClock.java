package dev.inflight.pushback;

import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** One job's timer, and its time since the job began. The timer's one thread runs the server and the peers. */
final class ScaledClock {
    private final ScheduledExecutorService timer;
    private final LongSupplier source;
    private final long origin;
    private final double speed;

    private ScaledClock(ScheduledExecutorService timer, LongSupplier source, double speed) {
        this.speed = speed;
        this.timer = timer;
        this.source = source;
        origin = source.getAsLong();
    }

    /** @param speed how many times quicker the calls are than those that the peers were tuned for */
    static ScaledClock startNow(ScheduledExecutorService timer, double speed) {
        return new ScaledClock(
                timer, timer instanceof SimulatedClock simulated ? simulated::getNanos : System::nanoTime, speed);
    }

    ScheduledExecutorService getTimer() {
        return timer;
    }

    long getNanos() {
        return source.getAsLong() - origin;
    }

    /** The peers have settings in milliseconds, so their clock is sped up along with the calls. */
    long getPeerNanos() {
        return Math.round(getNanos() * speed);
    }

    /** How long a span on the peers' clock lasts. */
    Duration fromPeerMillis(double millis) {
        return Duration.ofNanos(Math.round(millis * 1e6 / speed));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void schedule(long nanos, Runnable task) {
        timer.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    CompletableFuture<Void> delay(long nanos) {
        return CompletableFuture.runAsync(() -> {}, task -> schedule(nanos, task));
    }
}
