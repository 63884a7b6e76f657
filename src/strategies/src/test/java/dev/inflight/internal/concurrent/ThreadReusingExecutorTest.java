package dev.inflight.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ThreadReusingExecutorTest {
    @ParameterizedTest
    @ValueSource(longs = {0, 20_000})
    void tasksThatBlockOnEachOtherAllRun(long stallNanos) throws InterruptedException {
        Executor executor = new ThreadReusingExecutor(LibraryThreads.WORKERS, stallNanos);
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

    @ParameterizedTest
    @ValueSource(longs = {0, 20_000})
    void noTaskIsLostWhileTheWorkerLeavesAndNoneSeesAnothersInterrupt(long stallNanos) {
        Executor executor = new ThreadReusingExecutor(LibraryThreads.WORKERS, stallNanos);
        for (int round = 0; round < 2000; round++) {
            CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
            executor.execute(() -> Thread.currentThread().interrupt());
            executor.execute(() -> interrupted.complete(Thread.currentThread().isInterrupted()));

            assertThat(interrupted.join()).isFalse();
        }
    }

    @Test
    void aFailureToStartAThreadLeavesItUsable() {
        AtomicBoolean rejects = new AtomicBoolean(true);
        Executor executor = new ThreadReusingExecutor(
                task -> {
                    if (rejects.getAndSet(false)) {
                        throw new RejectedExecutionException();
                    }
                    task.run();
                },
                0);
        assertThatThrownBy(() -> executor.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);

        assertThat(CompletableFuture.runAsync(() -> {}, executor)).isCompleted();
    }
}
