package dev.inflight.spi;

import java.util.List;

/**
 * The answer to a {@link PermitRequest}.
 *
 * @param permits one permit for each of the first weights; there may be none
 * @param retryDelayNanos if some weight got none, the time until it can, or {@link #UNTIL_RELEASE}
 */
public record PermitGrant(List<Permit> permits, long retryDelayNanos) {
    /** The delay when only a release can free a permit. */
    public static final long UNTIL_RELEASE = Long.MAX_VALUE;
}
