package dev.inflight.internal.adaptive;

import dev.inflight.internal.adaptive.LatencyWindow.Latency;
import dev.inflight.spi.AttemptStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Finds the concurrency above which a server queues or slows down. It keeps no minimum latency, which would go stale.
 *
 * <ul>
 *   <li><b>Slow start.</b> Each success raises the limit, up to a multiple of the load whose latency is known, until latency has
 *       risen significantly. It resumes if a lower limit does not lower the latency.
 *   <li><b>High and low.</b> The limit alternates between two values, for one {@link LatencyWindow} each. Adjacent
 *       windows give the elasticity, {@code Δlog(latency) / Δlog(inFlight)}, which is 0 below the capacity and at least 1
 *       above it. Both values move up if it is under the target and down otherwise, faster while the direction stays the
 *       same. A change in latency that the limit did not cause enters two comparisons with opposite signs, and cancels.
 * </ul>
 *
 * <p>While something else bounds the concurrency, the limit stays near twice the peak and low windows are rare.
 */
final class LatencyLimitEstimator {
    private static final int INITIAL_LIMIT = 10;
    private static final double SLOW_START_GAIN = 1.5;
    /** A faster success raises the limit by less, since cached responses say little of the capacity. */
    private static final double FULL_GAIN_ROUND_TRIPS = 0.28;

    private static final double MAX_UNMEASURED_FACTOR = 8;
    private static final double MAX_UNUSED_FACTOR = 2;
    private static final double BASELINE_SMOOTHING = 0.115;
    private static final double EXIT_LOG_RATIO = 0.35;
    private static final double EXIT_STANDARD_ERRORS = 4;
    private static final double EXIT_BACKOFF = 0.3;
    private static final double RESUME_ELASTICITY = 0.137;
    private static final double RESUME_STANDARD_ERRORS = 0.5;
    private static final int RESUME_COUNT = 5;

    private static final int SLOW_START_WINDOW_CALLS = 11;
    private static final double SLOW_START_WINDOW_ROUND_TRIPS = 0.415;
    private static final int WINDOW_CALLS = 16;
    private static final double WINDOW_ROUND_TRIPS = 2.50;
    private static final int MAX_WINDOW_CALLS_PER_SLOT = 9;
    private static final int MAX_WINDOW_COUNT = 16;
    private static final int UNSATURATED_WINDOWS_PER_PROBE = 17;

    // The amplitude is log(high / low). Noise widens it.
    private static final double MIN_AMPLITUDE = 0.16;
    private static final double MAX_AMPLITUDE = 0.6;
    private static final double AMPLITUDE_PER_NOISE = 1.7;
    private static final double NOISE_SMOOTHING = 0.0735;
    private static final double TARGET_ELASTICITY = 0.6;
    private static final double INITIAL_GAIN = 0.8;
    private static final double MIN_GAIN = 0.3;
    private static final double MAX_GAIN = 1.3;
    private static final double GAIN_GROWTH = 1.31;
    private static final double GAIN_DECAY = 0.259;
    private static final double MAX_LOG_INCREASE = 0.5;
    private static final double MAX_LOG_DECREASE = 0.240;

    private enum Phase {
        SLOW_START,
        HIGH,
        LOW
    }

    private record ClosedWindow(Phase phase, LatencyWindow window) {}

    private record Measurement(Phase phase, Latency latency, double meanInFlight, int peakInFlight) {}

    /** The windows that still wait for attempts, oldest first. */
    private final Deque<ClosedWindow> closedWindows = new ArrayDeque<>();

    private @Nullable LatencyWindow openWindow;
    private @Nullable Measurement previous;
    /** The latency during this slow start. */
    private @Nullable Latency baseline;

    private Phase phase = Phase.SLOW_START;
    private double highLimit = INITIAL_LIMIT;
    private int lowLimit;
    private int unsaturatedWindowCount;
    private int inelasticCount;
    private long cancelledCount;
    private double previousElasticity;
    private double noise;
    private double gain;
    private boolean rising;

    int getLimit() {
        return phase == Phase.LOW ? lowLimit : (int) Math.rint(highLimit);
    }

    void onStart(Sample sample, double roundTripNanos) {
        LatencyWindow window = openWindow == null ? new LatencyWindow(sample) : openWindow;
        openWindow = window;
        window.onStart(sample);
        boolean slowStart = phase == Phase.SLOW_START;
        double minNanos = roundTripNanos * (slowStart ? SLOW_START_WINDOW_ROUND_TRIPS : WINDOW_ROUND_TRIPS);
        boolean longEnough = sample.startNanos() - window.getStartNanos() >= minNanos
                || window.getStartCount() / MAX_WINDOW_CALLS_PER_SLOT >= window.getPeakInFlight();
        if (!longEnough || window.getStartCount() < (slowStart ? SLOW_START_WINDOW_CALLS : WINDOW_CALLS)) {
            return;
        }
        openWindow = null;
        closedWindows.add(new ClosedWindow(phase, window));
        if (phase == Phase.LOW) {
            phase = Phase.HIGH;
        } else if (phase == Phase.HIGH
                && (window.getPeakInFlight() >= getLimit()
                        || !rising
                        || ++unsaturatedWindowCount % UNSATURATED_WINDOWS_PER_PROBE == 0)) {
            enterLowPhase(Math.min(highLimit, window.getPeakInFlight()) * Math.exp(-getAmplitude()));
        }
    }

    void onEnd(Sample sample, AttemptStatus status, long nowNanos, double roundTripNanos) {
        boolean succeeded = status == AttemptStatus.SUCCEEDED;
        boolean cancelledEarly = status == AttemptStatus.IGNORED && nowNanos - sample.startNanos() < roundTripNanos;
        cancelledCount = cancelledEarly ? cancelledCount + 1 : 0;
        if (cancelledCount > highLimit) {
            // The callers' deadlines run out while they wait for a slot, so no success will raise the limit.
            highLimit += highLimit < MAX_UNUSED_FACTOR * sample.inFlight() ? 1 : 0;
        }
        if (phase == Phase.SLOW_START && succeeded && closedWindows.size() <= MAX_WINDOW_COUNT / 2) {
            double share = Math.min(1, (nowNanos - sample.startNanos() + 1) / (FULL_GAIN_ROUND_TRIPS * roundTripNanos));
            double measuredLoad = previous == null ? INITIAL_LIMIT / 2.0 : previous.meanInFlight();
            double maxLimit = Math.min(
                    MAX_UNMEASURED_FACTOR * measuredLoad, MAX_UNUSED_FACTOR * sample.inFlight() + INITIAL_LIMIT);
            highLimit = Math.max(highLimit, Math.min(maxLimit, highLimit + SLOW_START_GAIN * share));
        }
        if (openWindow != null) {
            openWindow.onEnd(sample, succeeded, nowNanos);
        }
        for (ClosedWindow closed : closedWindows) {
            closed.window().onEnd(sample, succeeded, nowNanos);
            // An incomplete window's latency is a lower bound, which can suffice to end slow start.
            if (phase == Phase.SLOW_START && baseline != null && closed.window().isValid()) {
                checkSlowStart(
                        closed.window().measure(nowNanos),
                        baseline,
                        closed.window().getMeanInFlight());
            }
        }
        while (!closedWindows.isEmpty()) {
            LatencyWindow window = closedWindows.getFirst().window();
            boolean complete = window.isComplete(nowNanos, roundTripNanos);
            if (!complete && closedWindows.size() <= MAX_WINDOW_COUNT) {
                return;
            }
            Phase measuredPhase = closedWindows.removeFirst().phase();
            if (complete && window.isValid()) {
                evaluate(new Measurement(
                        measuredPhase, window.measure(nowNanos), window.getMeanInFlight(), window.getPeakInFlight()));
            }
        }
    }

    private void checkSlowStart(Latency latency, Latency base, double meanInFlight) {
        double logRatio = latency.log() - base.log();
        if (logRatio > Math.max(EXIT_LOG_RATIO, EXIT_STANDARD_ERRORS * latency.getStandardError(base))) {
            highLimit = Math.max(2, meanInFlight * Math.exp(-EXIT_BACKOFF * logRatio));
            openWindow = null;
            gain = INITIAL_GAIN;
            inelasticCount = 0;
            enterLowPhase(highLimit * Math.exp(-Math.min(MAX_AMPLITUDE, logRatio)));
        }
    }

    private void evaluate(Measurement next) {
        if (phase == Phase.SLOW_START) {
            baseline = baseline == null ? next.latency() : baseline.merge(next.latency(), BASELINE_SMOOTHING);
        } else if (previous != null && next.phase() == Phase.LOW) {
            compare(previous, next);
        } else if (previous != null && previous.phase() == Phase.LOW) {
            compare(next, previous);
        }
        if (next.phase() == Phase.HIGH) {
            highLimit = Math.min(highLimit, MAX_UNUSED_FACTOR * next.peakInFlight() + 1);
        }
        previous = next;
    }

    private void compare(Measurement high, Measurement low) {
        double logLoadRatio = Math.log(high.meanInFlight() / low.meanInFlight());
        if (logLoadRatio < MIN_AMPLITUDE / 2) {
            rising = true;
            return;
        }
        double elasticity = (high.latency().log() - low.latency().log()) / logLoadRatio;
        boolean followsSlowStart = high.phase() == Phase.SLOW_START;
        double margin = followsSlowStart
                ? RESUME_STANDARD_ERRORS * high.latency().getStandardError(low.latency()) / logLoadRatio
                : 0;
        inelasticCount = elasticity < RESUME_ELASTICITY + margin ? inelasticCount + 1 : 0;
        if (inelasticCount > (followsSlowStart ? 0 : RESUME_COUNT)) {
            phase = Phase.SLOW_START;
            highLimit = Math.max(highLimit, high.meanInFlight());
            baseline = elasticity < 0 ? low.latency() : high.latency();
            openWindow = null;
            closedWindows.clear();
            return;
        }
        double deviation = Math.min(MAX_AMPLITUDE, Math.abs(elasticity - previousElasticity) * logLoadRatio);
        noise = followsSlowStart
                ? low.latency().getStandardError(low.latency())
                : noise + NOISE_SMOOTHING * (deviation - noise);
        previousElasticity = elasticity;

        double error = Math.clamp(TARGET_ELASTICITY - elasticity, -1, 1);
        gain = Math.clamp(
                gain * (followsSlowStart || rising == (error > 0) ? GAIN_GROWTH : GAIN_DECAY), MIN_GAIN, MAX_GAIN);
        // A limit that is not reached must first come down to the load, or lowering it would have no effect.
        double base = !rising && error < 0 ? Math.min(highLimit, high.peakInFlight() + 0.5) : highLimit;
        // The limit has moved since the measurement, and a step from there would overshoot.
        base *= Math.sqrt(Math.clamp(high.peakInFlight() / base, 0.7, 1.4));
        rising = error > 0;
        highLimit = Math.max(
                2, base * Math.exp(Math.clamp(gain * getAmplitude() * error, -MAX_LOG_DECREASE, MAX_LOG_INCREASE)));
    }

    private void enterLowPhase(double limit) {
        phase = Phase.LOW;
        lowLimit = (int) Math.max(1, Math.min(Math.rint(highLimit) - 1, Math.rint(limit)));
    }

    private double getAmplitude() {
        return Math.clamp(AMPLITUDE_PER_NOISE * noise, MIN_AMPLITUDE, MAX_AMPLITUDE);
    }
}
