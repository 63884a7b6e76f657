package dev.inflight.spi;

/**
 * A bound on the starts, or on their weight, in any window of a period.
 *
 * @param amount the bound
 * @param periodNanos the length of the window
 * @param burst how much of the amount may start together after an idle time; the rest is evenly spaced
 * @param weighted whether a start costs its weight, as in a budget, or 1, as in a rate
 */
public record RateConfig(long amount, long periodNanos, long burst, boolean weighted) {
    /** Returns what a start of that weight costs. */
    public long getCost(long weight) {
        return weighted ? weight : 1;
    }
}
