package dev.inflight.spi;

import java.util.List;

/**
 * What the user configured for a limit.
 *
 * @param maxInFlight the bound on permits held, or {@link Integer#MAX_VALUE} for none
 * @param rates the rates and budgets, all of which hold
 * @param adaptive whether the limit is learned below those ceilings
 */
public record LimitConfig(int maxInFlight, List<RateConfig> rates, boolean adaptive) {
    /** Copies the list. */
    public LimitConfig {
        rates = List.copyOf(rates);
    }
}
