package dev.inflight.bench;

import dev.inflight.workload.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Turns a hang into a failure: interrupts the thread that started it, and halts the fork if the interrupt is ignored. */
record Watchdog(Future<?> interruptTask, Future<?> haltTask) implements AutoCloseable {
    /** Allows for a stalled machine. */
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(20);

    private static final ScheduledExecutorService TIMER = Threads.createTimer();

    /** {@code maxDuration} is the worst-case duration of the guarded work. */
    static Watchdog start(Duration maxDuration) {
        return interruptAfter(maxDuration.plus(GRACE_PERIOD));
    }

    static Watchdog interruptAfter(Duration timeout) {
        Thread worker = Thread.currentThread();
        Runnable halt = () -> {
            if (worker.isAlive()) {
                System.err.println("The job exceeded its timeout of " + timeout + " and ignored the interrupt.");
                Runtime.getRuntime().halt(1);
            }
        };
        return new Watchdog(
                TIMER.schedule(worker::interrupt, timeout.toMillis(), TimeUnit.MILLISECONDS),
                TIMER.schedule(halt, timeout.plus(GRACE_PERIOD).toMillis(), TimeUnit.MILLISECONDS));
    }

    @Override
    public void close() {
        interruptTask.cancel(false);
        haltTask.cancel(false);
    }
}
