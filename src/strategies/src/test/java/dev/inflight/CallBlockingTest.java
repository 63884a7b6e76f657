package dev.inflight;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored")
class CallBlockingTest {
    private final SharedLimit limit = SharedLimit.of(1);
    private final CompletableFuture<Integer> holder = new CompletableFuture<>();
    private final AtomicInteger callCount = new AtomicInteger();

    @Test
    void concurrentCallersStayOnTheirThreadsAndWithinTheLimit() throws Exception {
        SharedLimit api = SharedLimit.of(4);
        CallCounter counter = new CallCounter();
        Callable<Boolean> handleRequest = () -> Thread.currentThread()
                == api.callBlocking(() -> {
                    counter.recordStart();
                    holder.join();
                    counter.recordEnd();
                    return Thread.currentThread();
                });
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var requests = Stream.generate(() -> threads.submit(handleRequest))
                    .limit(30)
                    .toList();
            try {
                Await.waitUntil(
                        "4 calls run and 26 wait",
                        () -> requests.getFirst().isDone()
                                || (counter.getInFlight() == 4 && api.getStats().waiting() == 26));
            } finally {
                holder.complete(0);
            }

            for (Future<Boolean> request : requests) {
                assertThat(request.get()).isTrue();
            }
        }
        assertThat(counter.getPeak()).isEqualTo(4);
        assertThat(api.inFlight()).isZero();
    }

    @Test
    void anInterruptEndsTheWaitAndLeaksNoPermit() {
        limit.call(() -> holder);
        FutureTask<Integer> call = new FutureTask<>(() -> limit.callBlocking(callCount::incrementAndGet));
        Thread caller = Thread.startVirtualThread(call);
        Await.waitUntil(
                "the caller waits", () -> call.isDone() || limit.getStats().waiting() == 1);

        caller.interrupt();

        assertThatThrownBy(call::get).hasCauseInstanceOf(InterruptedException.class);
        assertThat(limit.getStats().waiting()).isZero();
        holder.complete(0);
        assertThat(limit.call(() -> completedFuture(7)).join()).isEqualTo(7);
        assertThat(callCount).hasValue(0);
    }

    @Test
    void anInterruptThatRacesWithTheGrantLeaksNoPermit() throws Exception {
        for (int round = 0; round < 300; round++) {
            CompletableFuture<Integer> stage = new CompletableFuture<>();
            limit.call(() -> stage);
            Thread caller = Thread.startVirtualThread(new FutureTask<>(() -> limit.callBlocking(() -> 0)));
            Await.waitUntil("the caller waits", () -> limit.getStats().waiting() == 1);
            stage.complete(0);
            caller.interrupt();
            caller.join();
            Await.waitUntil("the permit is free", () -> limit.inFlight() == 0);
        }
    }

    @Test
    void throwsTheCallablesOwnException() {
        IOException failure = new IOException();

        assertThatThrownBy(() -> limit.callBlocking(() -> {
                    throw failure;
                }))
                .isSameAs(failure);

        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void aThrottledCallIsRepeatedOnTheCallersThread() throws Exception {
        Thread thread = limit.callBlocking(() -> {
            if (callCount.incrementAndGet() == 1) {
                throw new ThrottledException(ofMillis(1));
            }
            return Thread.currentThread();
        });

        assertThat(thread).isSameAs(Thread.currentThread());
        assertThat(limit.getStats().throttled()).isOne();
    }

    @Test
    void theMaxWaitApplies() {
        limit.call(() -> holder);

        assertThatThrownBy(() -> limit.withMaxWait(ofMillis(1)).callBlocking(callCount::incrementAndGet))
                .isInstanceOf(RejectedExecutionException.class);

        assertThat(callCount).hasValue(0);
    }

    @Test
    void theWeightIsCharged() throws Exception {
        SharedLimit api =
                SharedLimit.builder().budget(10, Duration.ofDays(1)).build().withMaxWait(Duration.ZERO);

        assertThat(api.callBlocking(7, () -> "first")).isEqualTo("first");
        assertThatThrownBy(() -> api.callBlocking(7, () -> "second")).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void aKeyWaitsOnlyForItsOwnLimit() throws Exception {
        KeyedLimit<String> hosts = SharedLimit.builder().inFlight(1).buildPerKey();

        var nested = hosts.callBlocking("a", () -> {
            assertThat(hosts.callBlocking("b", 3, Thread::currentThread)).isSameAs(Thread.currentThread());
            var call = hosts.call("a", () -> completedFuture(7));
            assertThat(call).isNotDone();
            return call;
        });

        assertThat(nested.join()).isEqualTo(7);
    }

    @Test
    void aCallThatWaitsForItsOwnPermitFails() {
        assertThatThrownBy(() -> limit.callBlocking(() -> limit.callBlocking(() -> 0)))
                .isInstanceOf(IllegalStateException.class);
    }
}
