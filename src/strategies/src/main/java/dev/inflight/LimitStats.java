package dev.inflight;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * A snapshot of a {@link SharedLimit} in this process. Counters never decrease.
 *
 * @param inFlight the permits held
 * @param waiting the calls and jobs that wait for a permit
 * @param attempts the attempts started
 * @param retries those of them that repeat a failed or throttled attempt
 * @param throttled the attempts that the server throttled
 * @param malformedHeaders the quota headers that were ignored as malformed
 * @param waitTime the time spent waiting for permits, summed over all waiters, to within 2%
 * @param limit how many may be in flight now; {@link Integer#MAX_VALUE} if there is no bound
 * @param ratePerSecond the lowest rate that is configured or learned; infinite if there is none
 * @param pausedUntil the end of a pause after throttling or timeouts
 */
public record LimitStats(
        int inFlight,
        int waiting,
        long attempts,
        long retries,
        long throttled,
        long malformedHeaders,
        Duration waitTime,
        int limit,
        double ratePerSecond,
        Optional<Instant> pausedUntil) {}
