package dev.inflight.internal.adaptive;

import dev.inflight.internal.adaptive.DropController.State;

/**
 * Spaces the starts that fill a raised limit, once the server has been overloaded. As a burst they would exceed a rate limit
 * that allows none, which would then be mistaken for a concurrency cap and waste up to a slot's worth of the rate.
 */
final class FillPacer {
    // Free slots are filled at these multiples of the rate that the limit sustains.
    private static final double FILL_RATE_FACTOR = 1.4;
    private static final double CAUTIOUS_RATE_FACTOR = 1.06;

    private static final double MAX_FILL_ROUND_TRIPS = 3.5;

    private int previousLimit;
    private double fillEndNanos = Double.NEGATIVE_INFINITY;
    private double spacingRoundTrips;

    double getSpacingRoundTrips() {
        return spacingRoundTrips;
    }

    void onStart(Sample sample, int limit, State state, double roundTripNanos) {
        if (sample.inFlight() >= limit && state != State.PROBING_CAP) {
            fillEndNanos = Double.NEGATIVE_INFINITY;
        } else if (state == State.OVERLOADED || (limit > previousLimit && state != State.NEVER_OVERLOADED)) {
            fillEndNanos = sample.startNanos() + MAX_FILL_ROUND_TRIPS * roundTripNanos;
        }
        previousLimit = limit;
        double startsPerRoundTrip = switch (state) {
            case PROBING_CAP -> CAUTIOUS_RATE_FACTOR * Math.max(1, limit - 1);
            case OVERLOADED -> CAUTIOUS_RATE_FACTOR * limit;
            case NEVER_OVERLOADED, STEADY -> FILL_RATE_FACTOR * limit;
        };
        spacingRoundTrips = sample.startNanos() < fillEndNanos ? 1 / startsPerRoundTrip : 0;
    }
}
