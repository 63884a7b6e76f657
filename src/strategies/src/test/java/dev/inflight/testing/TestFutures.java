package dev.inflight.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Job;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

public final class TestFutures {
    private TestFutures() {}

    public static Throwable getError(CompletableFuture<?> future) {
        assertThat(future).isCompletedExceptionally();
        return future.handle((value, error) -> error).join();
    }

    /** Returns a stage that is not a {@code Future} and whose {@code toCompletableFuture} throws. */
    @SuppressWarnings("unchecked")
    public static CompletionStage<Integer> wrapAsForeignStage(CompletableFuture<Integer> future) {
        return (CompletionStage<Integer>) Proxy.newProxyInstance(
                TestFutures.class.getClassLoader(),
                new Class<?>[] {CompletionStage.class},
                (proxy, method, arguments) -> {
                    if (method.getName().equals("toCompletableFuture")) {
                        throw new UnsupportedOperationException();
                    }
                    return method.invoke(future, arguments);
                });
    }

    /** Waits until {@code future} is done, and returns its failure. */
    public static Throwable awaitFailure(CompletableFuture<?> future) {
        future.handle((_, _) -> null).join();
        return future.isCancelled() ? future.handle((_, error) -> error).join() : future.exceptionNow();
    }

    public static void assertProgress(Job<?, ?, ?> job, long started, long succeeded, long failed) {
        assertThat(job.progress())
                .extracting(Job.Progress::started, Job.Progress::succeeded, Job.Progress::failed)
                .containsExactly(started, succeeded, failed);
    }
}
