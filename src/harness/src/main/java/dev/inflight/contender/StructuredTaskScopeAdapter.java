package dev.inflight.contender;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.StructuredTaskScope;

/** The only class that uses a preview API. Only {@link PreviewAdapter} may refer to it, and only by name. */
@SuppressWarnings("preview")
final class StructuredTaskScopeAdapter implements Adapter {
    /** The permit is acquired before the fork, so that a waiting input has no thread. */
    @Override
    public Runner open(Settings settings) {
        return (inputs, operation) -> {
            Semaphore permits = new Semaphore(settings.limit());
            List<StructuredTaskScope.Subtask<Integer>> subtasks = new ArrayList<>(inputs.size());
            try (var scope = StructuredTaskScope.<Integer>open()) {
                for (Integer input : inputs) {
                    permits.acquire();
                    subtasks.add(scope.fork(() -> {
                        try {
                            return JdkPeers.awaitResult(operation.apply(input));
                        } finally {
                            permits.release();
                        }
                    }));
                    // A cancelled scope does not start a subtask, whose permit would then never be released.
                    if (scope.isCancelled()) {
                        break;
                    }
                }
                scope.join();
            }
            return CompletableFuture.completedFuture(
                    subtasks.stream().map(StructuredTaskScope.Subtask::get).toList());
        };
    }
}
