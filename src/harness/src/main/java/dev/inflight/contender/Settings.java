package dev.inflight.contender;

import dev.inflight.workload.Delays;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;

/**
 * The settings of every contender. Most need only the limit.
 *
 * @param delays the source of cost estimates
 */
public record Settings(int limit, ScheduledExecutorService timer, Duration hedgeAge, Delays delays) {
    /** The buffer size that the manual recommends for results in input order, as a multiple of the limit. */
    public static final int BUFFER_SIZE_PER_SLOT = 20;

    int getBufferSize() {
        return (int) Math.min(Integer.MAX_VALUE, (long) BUFFER_SIZE_PER_SLOT * limit);
    }
}
