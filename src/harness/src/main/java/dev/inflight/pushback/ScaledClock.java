package dev.inflight.pushback;

import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** One job's timer, and its time since the job began. The timer's one thread runs the server and the peers. */
record ScaledClock(ScheduledExecutorService timer, LongSupplier source, long originNanos, double speed) {

    /** @param speed how many times quicker the calls are than those that the peers were tuned for */
    static ScaledClock startNow(ScheduledExecutorService timer, double speed) {
        LongSupplier source = timer instanceof SimulatedClock simulated ? simulated::getNanos : System::nanoTime;
        return new ScaledClock(timer, source, source.getAsLong(), speed);
    }

    long getNanos() {
        return source.getAsLong() - originNanos;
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
