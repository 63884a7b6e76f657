package dev.inflight.contender;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Mutiny, with no executor, for the reason in {@link ReactorPeers}. */
final class MutinyPeers {
    private MutinyPeers() {}

    static Runner openJoin(Settings settings) {
        return (inputs, operation) -> {
            List<Uni<Integer>> calls = new ArrayList<>(inputs.size());
            for (Integer input : inputs) {
                calls.add(Uni.createFrom().completionStage(() -> operation.apply(input)));
            }
            return Uni.join()
                    .all(calls)
                    .usingConcurrencyOf(settings.limit())
                    .andFailFast()
                    .subscribeAsCompletionStage();
        };
    }

    static Runner openMerge(Settings settings) {
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            return Multi.createFrom()
                    .range(0, results.length)
                    .onItem()
                    .transformToUni(index -> Uni.createFrom()
                            .completionStage(operation.apply(inputs.get(index)))
                            .invoke(result -> results[index] = result))
                    .merge(settings.limit())
                    .onItem()
                    .ignoreAsUni()
                    .replaceWith(Arrays.asList(results))
                    .subscribeAsCompletionStage();
        };
    }
}
