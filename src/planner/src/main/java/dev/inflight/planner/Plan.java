package dev.inflight.planner;

import dev.inflight.contender.Contender;
import java.util.Comparator;
import java.util.List;

/**
 * How long a job will take, and how to run it.
 *
 * @param forecasts for each strategy that respects the job's limit, fastest first
 * @param smallestLimit the smallest limit at which the pool is within 5% of its time at the job's limit
 */
public record Plan(UserJob job, List<Forecast> forecasts, Hedging hedging, Bottleneck bottleneck, int smallestLimit) {
    private static final double MAX_SLOWDOWN = 1.05;

    /** What determines the pool's time. */
    public enum Bottleneck {
        LIMIT,
        RATE,
        BUDGET,
        /** The slowest calls, for which the job waits with idle slots. */
        LATENCY
    }

    public static Plan create(UserJob job) {
        Forecaster forecaster = new Forecaster(job);
        List<Forecast> forecasts = Contender.listPlainStrategies().parallelStream()
                .filter(strategy ->
                        job.callCount() <= job.limit() || strategy.getMaxInFlight(job.limit()) <= job.limit())
                .map(forecaster::forecast)
                .sorted(Comparator.comparingDouble(Forecast::medianSeconds)
                        .thenComparing(Forecast::strategy, Comparator.reverseOrder()))
                .toList();
        Forecast pool = findForecast(forecasts, Contender.POOL);
        Bottleneck bottleneck = findBottleneck(job, pool);
        return new Plan(
                job,
                forecasts,
                Hedging.evaluate(forecaster, pool),
                bottleneck,
                findSmallestLimit(job, forecaster, bottleneck));
    }

    public Forecast getForecast(Contender strategy) {
        return findForecast(forecasts, strategy);
    }

    private static Forecast findForecast(List<Forecast> forecasts, Contender strategy) {
        return forecasts.stream()
                .filter(forecast -> forecast.strategy() == strategy)
                .findFirst()
                .orElseThrow();
    }

    private static Bottleneck findBottleneck(UserJob job, Forecast pool) {
        double rateSeconds = job.pacing().getRateSeconds(job.callCount());
        double budgetSeconds = job.pacing()
                .getBudgetSeconds(job.callCount(), 1e6 * job.latency().getMeanMillis());
        double quotaSeconds = Math.max(rateSeconds, budgetSeconds);
        double limitSeconds = job.callCount() <= job.limit() ? 0 : job.getWorkPerSlotSeconds();
        if (Math.max(quotaSeconds, limitSeconds) < pool.medianSeconds() / 3) {
            return Bottleneck.LATENCY;
        } else if (limitSeconds >= quotaSeconds) {
            return Bottleneck.LIMIT;
        }
        return budgetSeconds > rateSeconds ? Bottleneck.BUDGET : Bottleneck.RATE;
    }

    /** An exponential search from the limit that Little's law gives, and then a bisection. */
    static int findSmallestLimit(UserJob job, Forecaster forecaster, Bottleneck bottleneck) {
        double bestSeconds = forecaster.forecastPoolSeconds(job.limit());
        double maxSeconds = MAX_SLOWDOWN * bestSeconds;
        int insufficient = 0;
        int sufficient = Math.min(job.limit(), job.callCount());
        double slotSeconds = job.getWorkPerSlotSeconds();
        double drainSeconds = bottleneck == Bottleneck.LIMIT ? Math.max(0, bestSeconds - slotSeconds) : 0;
        int guess = (int) Math.min(sufficient - 1, Math.ceil(slotSeconds * sufficient / (maxSeconds - drainSeconds)));
        for (long step = getResolution(guess); sufficient - insufficient > getResolution(sufficient); step *= 2) {
            int limit = guess > insufficient && guess < sufficient ? guess : (insufficient + sufficient) / 2;
            boolean isSufficient = forecaster.forecastPoolSeconds(limit) <= maxSeconds;
            sufficient = isSufficient ? limit : sufficient;
            insufficient = isSufficient ? insufficient : limit;
            guess = (int) (isSufficient ? Math.max(0, limit - step) : Math.min(sufficient, limit + step));
        }
        return sufficient;
    }

    /** Each step simulates the whole job, so the search stops at 0.5% of {@code limit}. */
    private static int getResolution(int limit) {
        return Math.max(1, limit / 200);
    }
}
