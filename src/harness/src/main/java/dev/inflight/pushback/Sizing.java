package dev.inflight.pushback;

import java.time.Duration;

/**
 * The size of a server and of the job on it.
 *
 * @param size a factor on the server's capacity or quota
 * @param call the mean time of a call on the idle server
 * @param second how long the server's second lasts, which a run on the real timer shortens
 * @param length a factor on the length of the job, where 1 is 500 round trips and 200 {@code Retry-After}s
 * @param longest what the job's best time is cut to, roughly
 */
public record Sizing(double size, Duration call, Duration second, double length, Duration longest) {
    public static final Sizing STANDARD =
            new Sizing(1, Duration.ofMillis(100), Duration.ofSeconds(1), 1, Duration.ofDays(365));

    private static final int ROUND_TRIPS = 500;
    private static final int RETRY_AFTERS = 200;

    /** A job whose best time is that many round trips on every server, however long its quota's period. */
    public static Sizing ofRoundTrips(int roundTrips, Duration call, Duration second) {
        return new Sizing(1, call, second, (double) roundTrips / ROUND_TRIPS, call.multipliedBy(roundTrips));
    }

    int scale(int amount) {
        return (int) Math.max(1, Math.round(amount * size));
    }

    /** How many calls each of a server's slots serves, if none is ever idle. */
    double roundTrips() {
        return Math.min(ROUND_TRIPS * length, (double) longest.toNanos() / call.toNanos());
    }

    /** How many calls a job has on a quota of so many calls in a period, which is also its longest wait. */
    int getInputCount(double callsInPeriod, long periodNanos) {
        double nanos = length * Math.max(RETRY_AFTERS * periodNanos, ROUND_TRIPS * call.toNanos());
        double calls = Math.max(ROUND_TRIPS * length, callsInPeriod * nanos / periodNanos);
        return (int) Math.ceil(Math.min(calls, callsInPeriod * longest.toNanos() / periodNanos));
    }
}
