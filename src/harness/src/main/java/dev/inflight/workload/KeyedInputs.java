package dev.inflight.workload;

import java.util.List;

/** The delay and the key of each input of one job. */
public record KeyedInputs(Delays delays, List<Integer> keys) {
    public Integer getKey(Integer input) {
        return keys.get(input);
    }
}
