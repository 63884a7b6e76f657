package dev.inflight.latency;

import dev.inflight.page.Numbers;
import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.statistics.distribution.NormalDistribution;

/**
 * Latency from {@code p50=80ms,p99=1.2s}: lognormal between adjacent percentiles, and extrapolated beyond the outer
 * ones. The logarithm of the delay is piecewise linear in the z-score.
 */
public final class Percentiles {
    private static final Pattern ENTRY = Pattern.compile("(?i)\\s*p(\\d{1,3}(?:\\.\\d{1,6})?)\\s*=(.*)");
    private static final NormalDistribution NORMAL = NormalDistribution.of(0, 1);
    /** Without a timeout, the extrapolation ends at a percentile this many times rarer than the outer one. */
    private static final int TAIL_RARITY = 100;
    /** A steeper slope is most likely a step to a timeout, and is not extrapolated. */
    private static final double MAX_TAIL_SLOPE = 1.5;
    /** No job has enough calls to contain one above this z-score. */
    private static final double MAX_Z_SCORE = 7;

    private Percentiles() {}

    public static LatencyProfile parse(String text, Durations.Unit unit) {
        NavigableMap<Double, Double> percentiles = parseEntries(text, unit);
        Double timeout = percentiles.remove(100.0);
        NavigableMap<Double, Double> points = new TreeMap<>();
        percentiles.forEach((percent, millis) -> points.put(toZScore(percent), Math.log(millis)));
        double last = points.lastKey();
        double highest = percentiles.lastEntry().getValue();
        double tailPercent = 100 - (100 - percentiles.lastKey()) / TAIL_RARITY;
        String name = formatName(percentiles.lastKey());

        double end = toZScore(tailPercent);
        String assumed;
        if (timeout == null) {
            double slope = Math.min(MAX_TAIL_SLOPE, getSlopeBelow(points, last));
            points.put(end, Math.log(highest) + slope * (end - last));
            assumed = "to rise to " + formatMillis(Math.exp(points.lastEntry().getValue())) + " at "
                    + formatName(tailPercent) + " and no further";
        } else if (points.size() == 1) {
            points.put(end, Math.log(timeout));
            assumed = "to reach the timeout of " + formatMillis(timeout) + " at " + formatName(tailPercent);
        } else {
            double slope = getSlopeBelow(points, last);
            points.put(MAX_Z_SCORE, Math.log(highest) + slope * (MAX_Z_SCORE - last));
            assumed = "to follow the last curve up to the timeout of " + formatMillis(timeout);
        }
        double minZScore = toZScore(percentiles.firstKey() / TAIL_RARITY);
        points.put(
                minZScore,
                points.firstEntry().getValue()
                        - getSlopeBelow(points, Math.nextUp(points.firstKey())) * (points.firstKey() - minZScore));

        double maxMillis = timeout == null ? Durations.MAX_MILLIS : timeout;
        DoubleUnaryOperator millis = score -> Math.min(maxMillis, Math.exp(interpolateAt(points, score)));
        LatencyProfile.UnknownTail tail = new LatencyProfile.UnknownTail(
                name,
                new ZScoreLatency(score -> millis.applyAsDouble(Math.min(last, score))),
                timeout == null
                        ? null
                        : new ZScoreLatency(score -> score > last ? maxMillis : millis.applyAsDouble(score)));
        List<String> notes = List.of("Calls slower than " + name + " are assumed " + assumed + ".");
        return new LatencyProfile(
                new ZScoreLatency(millis), 0, unit, "percentiles joined by lognormal curves", Map.of(), notes, tail);
    }

    private static NavigableMap<Double, Double> parseEntries(String text, Durations.Unit unit) {
        NavigableMap<Double, Double> percentiles = new TreeMap<>();
        for (String entry : text.split(",", -1)) {
            Matcher parts = ENTRY.matcher(entry);
            double percent = parts.matches() ? Double.parseDouble(parts.group(1)) : 0;
            if (percent <= 0 || percent > 100) {
                throw new IllegalArgumentException("expected percentiles above p0 and at most p100, as in"
                        + " p50=80ms,p99=1.2s,p100=30s, but found '" + Durations.abbreviate(entry) + "'");
            }
            double millis = Durations.parseMillis(parts.group(2), unit);
            if (millis == 0) {
                throw new IllegalArgumentException(formatName(percent) + " must be above 0");
            }
            if (percentiles.put(percent, millis) != null) {
                throw new IllegalArgumentException(formatName(percent) + " is given twice");
            }
        }
        if (percentiles.size() < 2) {
            throw new IllegalArgumentException("specify at least two percentiles, as in p50=80ms,p99=1.2s");
        }
        percentiles.forEach((percent, millis) -> {
            Map.Entry<Double, Double> lower = percentiles.lowerEntry(percent);
            if (lower != null && lower.getValue() > millis) {
                throw new IllegalArgumentException("percentiles cannot fall, but " + formatName(percent) + " is below "
                        + formatName(lower.getKey()));
            }
        });
        return percentiles;
    }

    /** Linear between the points, and constant beyond the outer ones. */
    private static double interpolateAt(NavigableMap<Double, Double> points, double x) {
        Map.Entry<Double, Double> low = Objects.requireNonNullElse(points.floorEntry(x), points.firstEntry());
        boolean isBetween = x > low.getKey() && x < points.lastKey();
        return low.getValue() + (isBetween ? getSlopeBelow(points, x) * (x - low.getKey()) : 0);
    }

    /** Returns the slope of the segment that contains {@code x} or ends at it. */
    private static double getSlopeBelow(NavigableMap<Double, Double> points, double x) {
        Map.Entry<Double, Double> low = points.lowerEntry(x);
        Map.Entry<Double, Double> high = points.ceilingEntry(x);
        return (high.getValue() - low.getValue()) / (high.getKey() - low.getKey());
    }

    private static double toZScore(double percent) {
        return NORMAL.inverseCumulativeProbability(percent / 100);
    }

    private static String formatMillis(double millis) {
        return Numbers.formatDuration(Math.min(Durations.MAX_MILLIS, millis) / 1e3);
    }

    private static String formatName(double percent) {
        return "p" + Numbers.formatPlain(Math.round(percent * 1e8) / 1e8);
    }

    private record ZScoreLatency(DoubleUnaryOperator millis) implements Latency {
        @Override
        public double getMillisAt(double quantile) {
            return millis.applyAsDouble(NORMAL.inverseCumulativeProbability(quantile));
        }

        /** Integrated over z-scores, since uniform steps in the quantile would miss the rarest calls. */
        @Override
        public double getMeanMillis() {
            int stepCount = 14_000;
            double sum = 0;
            double weightSum = 0;
            for (int step = 0; step < stepCount; step++) {
                double score = MAX_Z_SCORE * (2 * (step + 0.5) / stepCount - 1);
                double weight = NORMAL.density(score);
                sum += weight * millis.applyAsDouble(score);
                weightSum += weight;
            }
            return sum / weightSum;
        }
    }
}
