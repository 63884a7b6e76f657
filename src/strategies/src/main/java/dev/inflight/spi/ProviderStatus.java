package dev.inflight.spi;

/**
 * A snapshot of a provider's state.
 *
 * @param inFlight the permits that this process holds
 * @param concurrencyLimit how many may be held: the configured number, or a lower one that was learned
 * @param learnedRatePerSecond the rate that was learned, else infinity
 * @param pauseNanos the time until a pause ends, else 0
 */
public record ProviderStatus(int inFlight, int concurrencyLimit, double learnedRatePerSecond, long pauseNanos) {}
