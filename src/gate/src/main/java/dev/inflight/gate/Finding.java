package dev.inflight.gate;

import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one metric of one row.
 *
 * @param exitCode the gate's exit code if this were the only finding
 */
public record Finding(
        Key key, MetricSpec metric, Scores scores, Estimate estimate, Verdict verdict, String note, int exitCode) {
    /** The geometric means of each side's forks in the unit of {@code scale}; NaN for an absent side. */
    public record Scores(CostScale scale, double base, double next) {
        static Scores create(CostScale scale, @Nullable Metric base, @Nullable Metric next) {
            return new Scores(scale, computeScore(scale, base), computeScore(scale, next));
        }

        private static double computeScore(CostScale scale, @Nullable Metric metric) {
            return metric == null
                    ? Double.NaN
                    : scale.toScore(ForkSample.ofMeans(metric, scale).mean());
        }
    }

    /**
     * NEW's cost over BASE's, as measured. An unknown value is NaN.
     *
     * @param low the lower end of the 95% interval of {@code ratio}, and {@code high} the upper end
     * @param bestRatio the ratio of the forks' best iterations
     * @param detectableRatio the smallest slowdown that is called a regression with a power of 80%
     */
    public record Estimate(
            double ratio, double low, double high, double bestRatio, double pValue, double detectableRatio) {
        static final Estimate UNKNOWN =
                new Estimate(Double.NaN, Double.NaN, Double.NaN, Double.NaN, Double.NaN, Double.NaN);

        static Estimate create(MetricPair pair, double logMargin, double pValue, double detectableLogRatio) {
            double logRatio = pair.mean().logRatio();
            return new Estimate(
                    Math.exp(logRatio),
                    Math.exp(logRatio - logMargin),
                    Math.exp(logRatio + logMargin),
                    Math.exp(pair.best().logRatio()),
                    pValue,
                    Math.exp(detectableLogRatio));
        }
    }

    boolean isUnprovenSlowdown() {
        return verdict == Verdict.UNCLEAR && (estimate.ratio() > 1 || exitCode == Comparison.INCONCLUSIVE);
    }

    Finding markInconclusive(String newNote) {
        return new Finding(key, metric, scores, estimate, Verdict.UNCLEAR, newNote, Comparison.INCONCLUSIVE);
    }
}
