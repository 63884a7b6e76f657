package dev.inflight.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.ProviderStatus;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** The limiter, with a provider whose answers the test gives. */
class LimiterTest {
    private final List<String> events = new ArrayList<>();
    private final Deque<CompletableFuture<PermitGrant>> answers = new ArrayDeque<>();
    private final List<PermitRequest> requests = new ArrayList<>();
    private Runnable onAvailable;
    private final Limiter limiter = new Limiter(
            new LimiterSettings(
                    new LimitConfig(100, List.of(), false),
                    new Clock(createDirectTimer()),
                    false,
                    this::createProvider,
                    "api",
                    new PauseLog(null)),
            null,
            0);

    @Test
    void oneRequestIsOutstandingAndTheNextCoversAllWhoCameMeanwhile() {
        enqueue("a", 1, 0);
        enqueue("b", 2, 0);
        enqueue("c", 3, 0);
        assertThat(requests).map(PermitRequest::weights).containsExactly(List.of(1L));

        grant(1);
        grant(2);

        assertThat(requests.getLast().weights()).containsExactly(2L, 3L);
        assertThat(events).containsExactly("a granted", "b granted", "c granted");
    }

    @Test
    void aPermitGoesToTheHighestPriorityAtTheTimeOfTheAnswer() {
        enqueue("low", 1, -1);
        enqueue("first", 1, 0);
        enqueue("urgent", 1, 5);
        enqueue("second", 1, 0);

        grant(1);
        grant(3);

        assertThat(events).containsExactly("urgent granted", "first granted", "second granted", "low granted");
    }

    @Test
    void aPermitForAWaiterThatHasLeftIsReleasedUnused() {
        PermitWaiter heavy = enqueue("heavy", 9, 0);
        enqueue("light", 1, 0);
        assertThat(limiter.cancel(heavy)).isTrue();

        grant(1);

        assertThat(events).containsExactly("released UNUSED");
        assertThat(requests.getLast().weights()).containsExactly(1L);
    }

    @Test
    void afterADenialItAsksOnlyWhenTheProviderSaysSo() {
        enqueue("a", 1, 0);
        grant(0);
        enqueue("b", 1, 0);
        assertThat(answers).isEmpty();

        onAvailable.run();

        assertThat(requests.getLast().weights()).hasSize(2);
    }

    @Test
    void aNotificationDuringARequestIsNotLost() {
        enqueue("a", 1, 0);
        onAvailable.run();

        grant(0);

        assertThat(answers).hasSize(1);
    }

    @Test
    void aFailedAnswerRejectsEveryWaiterAndLeavesTheLimiterUsable() {
        enqueue("a", 1, 0);
        enqueue("b", 1, 0);
        answers.remove().completeExceptionally(new IOException("unreachable"));

        enqueue("c", 1, 0);
        grant(1);

        assertThat(events).containsExactly("a rejected: unreachable", "b rejected: unreachable", "c granted");
    }

    private void grant(int count) {
        Permit permit = report -> record("released " + report.status());
        answers.remove().complete(new PermitGrant(Collections.nCopies(count, permit), PermitGrant.UNTIL_RELEASE));
    }

    private void record(String event) {
        events.add(Thread.holdsLock(limiter) ? event + " under the lock" : event);
    }

    private PermitWaiter enqueue(String name, long weight, int priority) {
        PermitWaiter waiter = new PermitWaiter(weight, priority, RetryPolicy.DEFAULT, InputHistory.EMPTY, null) {
            @Override
            protected void onGranted(LimitPermit permit, Executor starter) {
                record(name + " granted");
            }

            @Override
            protected void onRejected(Throwable cause) {
                record(name + " rejected: " + cause.getMessage());
            }

            @Override
            protected boolean isAwaited() {
                return true;
            }
        };
        limiter.enqueue(waiter, false);
        return waiter;
    }

    private PermitProvider createProvider(String name, String key, LimitConfig config, Runnable notifyLimiter) {
        onAvailable = notifyLimiter;
        return new PermitProvider() {
            @Override
            public CompletableFuture<PermitGrant> acquire(PermitRequest request) {
                if (Thread.holdsLock(limiter)) {
                    record("asked");
                }
                requests.add(request);
                answers.add(new CompletableFuture<>());
                return answers.getLast();
            }

            @Override
            public void setConfig(LimitConfig changed) {}

            @Override
            public ProviderStatus getStatus() {
                return new ProviderStatus(0, config.maxInFlight(), Double.POSITIVE_INFINITY, 0);
            }

            @Override
            public boolean isEvictable() {
                return true;
            }
        };
    }

    private static ScheduledExecutorService createDirectTimer() {
        return new ScheduledThreadPoolExecutor(0, Thread.ofPlatform().daemon().factory()) {
            @Override
            public void execute(Runnable task) {
                task.run();
            }
        };
    }
}
