package dev.inflight.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HttpBenchmarkTest {
    @Test
    void aRequestWhoseConnectionIsClosedByAnothersCancelDoesNotFailTheRow() {
        assertThat(createFailedCall(new IOException("Request cancelled"))).isCompletedWithValue(7);
    }

    @Test
    void itsOwnCancelAndOtherErrorsStillFailIt() {
        assertThat(createFailedCall(new CancellationException().initCause(new IOException("Request cancelled"))))
                .isCompletedExceptionally();
        assertThat(createFailedCall(new NumberFormatException())).isCompletedExceptionally();
    }

    private static CompletableFuture<Integer> createFailedCall(Throwable error) {
        return HttpBenchmark.recoverFromClosedConnection(
                CompletableFuture.<String>failedFuture(error).thenApply(Integer::valueOf), 7);
    }
}
