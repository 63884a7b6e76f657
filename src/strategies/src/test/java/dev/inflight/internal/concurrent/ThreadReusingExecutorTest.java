package dev.inflight.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ThreadReusingExecutorTest {
    private final Executor executor = new ThreadReusingExecutor(LibraryThreads.WORKERS, 20_000);

    @Test
    void tasksThatBlockOnEachOtherAllRun() throws InterruptedException {
        CountDownLatch started = new CountDownLatch(50);
        CompletableFuture<Void> mayFinish = new CompletableFuture<>();
        for (int index = 0; index < 50; index++) {
            executor.execute(() -> {
                started.countDown();
                mayFinish.join();
            });
        }

        assertThat(started.await(30, TimeUnit.SECONDS)).isTrue();
        mayFinish.complete(null);
    }

    @Test
    void noTaskIsLostWhileTheWorkerLeavesAndNoneSeesAnothersInterrupt() {
        for (int round = 0; round < 2000; round++) {
            CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
            executor.execute(() -> Thread.currentThread().interrupt());
            executor.execute(() -> interrupted.complete(Thread.currentThread().isInterrupted()));

            assertThat(interrupted.join()).isFalse();
        }
    }
}
