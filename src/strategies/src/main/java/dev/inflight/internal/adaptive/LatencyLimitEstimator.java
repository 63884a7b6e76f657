package dev.inflight.internal.adaptive;

import org.jspecify.annotations.Nullable;

/**
 * Finds the concurrency above which a server queues or slows down. It keeps no baseline latency, which would go stale.
 *
 * <ul>
 *   <li><b>Slow start.</b> Each success raises the limit by one, until latency has risen significantly.
 *   <li><b>High and low.</b> The limit alternates between two values, for one {@link LatencyWindow} each. Adjacent
 *       windows give the elasticity, {@code Δlog(latency) / Δlog(inFlight)}, which is 0 below the capacity and at least 1
 *       above it. Both values move up if it is under the target and down otherwise, faster while the direction stays the
 *       same. A change in latency that the limit did not cause enters two comparisons with opposite signs, and cancels.
 * </ul>
 *
 * <p>While something else bounds the concurrency, the limit stays at twice the peak and low windows are rare.
 */
final class LatencyLimitEstimator {
    private static final int INITIAL_LIMIT = 4;
    private static final long SLOW_START_LOAD_FACTOR = 3;
    private static final int SLOW_START_HEADROOM = 16;
    private static final double SLOW_START_EXIT_LOG_RATIO = 0.3;
    private static final double SLOW_START_EXIT_STANDARD_ERRORS = 2;
    private static final int MIN_SLOW_START_WINDOW_SIZE = 8;
    private static final int MIN_WINDOW_SIZE = 24;
    private static final int MAX_WINDOW_SIZE = 600;
    private static final int WINDOW_ROUND_TRIPS = 3;
    private static final int MAX_SETTLING_ROUND_TRIPS = 2;
    private static final int UNSATURATED_WINDOWS_PER_PROBE = 12;

    // The amplitude is log(high / low). Noise widens it, and raises the target elasticity so that errors cost latency
    // and not throughput.
    private static final double MIN_AMPLITUDE = 0.14;
    private static final double MAX_AMPLITUDE = 0.6;
    private static final double AMPLITUDE_PER_NOISE = 2;
    private static final double NOISE_SMOOTHING = 0.12;
    private static final double MIN_TARGET_ELASTICITY = 0.55;
    private static final double MAX_TARGET_ELASTICITY = 0.8;
    private static final double STEP_GAIN = 0.4;
    private static final double MOMENTUM_FACTOR = 1.5;
    private static final double MAX_LOG_STEP = 0.7;

    private enum Phase {
        SLOW_START,
        HIGH,
        LOW
    }

    private Phase phase = Phase.SLOW_START;
    private int limit = INITIAL_LIMIT;
    private double highLimit;
    private LatencyWindow window = new LatencyWindow(MIN_SLOW_START_WINDOW_SIZE);
    private long windowOpenNanos;
    /** In slow start, the window with the lowest latency; afterwards, the latest of the other phase. */
    private @Nullable LatencyWindow reference;

    private int unsaturatedWindowCount;
    private double noise = MIN_AMPLITUDE / AMPLITUDE_PER_NOISE;
    private double previousElasticity;
    /** The signed number of consecutive steps in one direction. */
    private int stepRunLength;

    int getLimit() {
        return limit;
    }

    void onStart(Sample sample, double roundTripNanos) {
        if (phase == Phase.SLOW_START
                || !window.isEmpty()
                || sample.inFlight >= limit
                || sample.startNanos - windowOpenNanos > MAX_SETTLING_ROUND_TRIPS * roundTripNanos) {
            window.offer(sample);
        }
    }

    void onEnd(Sample sample, boolean succeeded, long nowNanos) {
        if (phase == Phase.SLOW_START
                && succeeded
                && limit < SLOW_START_LOAD_FACTOR * sample.inFlight + INITIAL_LIMIT) {
            limit++;
        }
        LatencyWindow ended = sample.window;
        if (ended == null || !ended.recordEnd(sample, succeeded, nowNanos)) {
            return;
        }
        if (ended.isValid()) {
            if (phase == Phase.SLOW_START) {
                evaluateSlowStart(ended);
            } else {
                evaluateAlternation(ended);
            }
        }
        double inFlight = Math.min(limit, 2 * ended.getMeanInFlight());
        window = new LatencyWindow(
                phase == Phase.SLOW_START
                        ? Math.clamp((long) inFlight, MIN_SLOW_START_WINDOW_SIZE, MAX_WINDOW_SIZE)
                        : Math.clamp((long) (WINDOW_ROUND_TRIPS * inFlight), MIN_WINDOW_SIZE, MAX_WINDOW_SIZE));
        windowOpenNanos = nowNanos;
    }

    private void evaluateSlowStart(LatencyWindow ended) {
        // A limit far above the load would admit a burst when whatever holds the load down is lifted.
        limit = (int) Math.min(limit, SLOW_START_LOAD_FACTOR * ended.getPeakInFlight() + SLOW_START_HEADROOM);
        LatencyWindow lowest = reference;
        if (lowest == null || getUpperBound(ended) < getUpperBound(lowest)) {
            reference = ended;
            return;
        }
        double logRatio = ended.getMeanLogLatency() - lowest.getMeanLogLatency();
        double standardError = Math.sqrt(ended.getVarianceOfMean() + lowest.getVarianceOfMean());
        if (logRatio > Math.max(SLOW_START_EXIT_LOG_RATIO, SLOW_START_EXIT_STANDARD_ERRORS * standardError)) {
            highLimit = Math.max(2, ended.getMeanInFlight() * Math.exp(-Math.min(MAX_LOG_STEP, logRatio / 2)));
            reference = null;
            enterPhase(Phase.HIGH);
        }
    }

    private static double getUpperBound(LatencyWindow window) {
        return window.getMeanLogLatency() + Math.sqrt(window.getVarianceOfMean());
    }

    private void evaluateAlternation(LatencyWindow ended) {
        boolean unsaturated = phase == Phase.HIGH && ended.getPeakInFlight() < limit;
        if (reference != null) {
            moveLimits(phase == Phase.HIGH ? ended : reference, phase == Phase.HIGH ? reference : ended);
        }
        reference = ended;
        if (!unsaturated) {
            enterPhase(phase == Phase.HIGH ? Phase.LOW : Phase.HIGH);
            return;
        }
        highLimit = Math.min(highLimit, 2.0 * ended.getPeakInFlight() + 1);
        if (stepRunLength >= 0 && ++unsaturatedWindowCount % UNSATURATED_WINDOWS_PER_PROBE != 0) {
            reference = null;
            highLimit = 2.0 * ended.getPeakInFlight() + 1;
            enterPhase(Phase.HIGH);
        } else {
            phase = Phase.LOW;
            limit = getLowLimit(ended.getMeanInFlight());
        }
    }

    private void moveLimits(LatencyWindow high, LatencyWindow low) {
        double logLoadRatio = Math.log(high.getMeanInFlight() / low.getMeanInFlight());
        if (logLoadRatio < MIN_AMPLITUDE / 2) {
            stepRunLength = Math.max(0, stepRunLength);
            return;
        }
        double elasticity = (high.getMeanLogLatency() - low.getMeanLogLatency()) / logLoadRatio;
        double deviation = Math.min(MAX_AMPLITUDE, Math.abs(elasticity - previousElasticity) * logLoadRatio);
        noise += NOISE_SMOOTHING * (deviation - noise);
        previousElasticity = elasticity;

        double amplitude = getAmplitude();
        double targetElasticity = MIN_TARGET_ELASTICITY
                + (MAX_TARGET_ELASTICITY - MIN_TARGET_ELASTICITY)
                        * (amplitude - MIN_AMPLITUDE)
                        / (MAX_AMPLITUDE - MIN_AMPLITUDE);
        double error = Math.clamp(targetElasticity - elasticity, -1, 1);
        int direction = error > 0 ? 1 : -1;
        stepRunLength = direction * stepRunLength > 0 ? stepRunLength + direction : direction;
        double momentum = Math.pow(MOMENTUM_FACTOR, Math.clamp(Math.abs(stepRunLength) - 2, 0, 8));
        double logStep = Math.clamp(STEP_GAIN * amplitude * error * momentum, -MAX_LOG_STEP / 2, MAX_LOG_STEP);
        // A limit that is not reached must first come down to the load, or lowering it would have no effect.
        double base = stepRunLength < -1 ? Math.min(highLimit, high.getPeakInFlight() + 0.5) : highLimit;
        highLimit = Math.max(2, base * Math.exp(logStep));
    }

    private void enterPhase(Phase next) {
        phase = next;
        limit = next == Phase.HIGH ? (int) Math.rint(highLimit) : getLowLimit(highLimit);
    }

    private int getLowLimit(double high) {
        return (int) Math.max(1, Math.min(Math.rint(high) - 1, Math.rint(high * Math.exp(-getAmplitude()))));
    }

    private double getAmplitude() {
        return Math.clamp(AMPLITUDE_PER_NOISE * noise, MIN_AMPLITUDE, MAX_AMPLITUDE);
    }
}
