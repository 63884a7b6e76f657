package dev.inflight.gate;

import dev.inflight.jmh.CpuCalibration;
import dev.inflight.page.Numbers;
import dev.inflight.result.JmhResults;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * The part of a row's change that is attributed to the machine. Load on a shared host slows all forks of a run equally,
 * so their variance does not show it. The correction needs two independent measurements to agree: the
 * {@link CpuCalibration}, and the median of the other CPU-bound rows.
 */
final class DriftCorrection {
    private static final double MAX_CORRECTION_LOG_RATIO = Math.log(1.25);
    private static final double WARNING_LOG_RATIO = Math.log(1.05);
    private static final int MIN_OTHER_ROW_COUNT = 3;

    /** Only this suite records a calibration, and its slower rows wait on a timer. */
    private static final double MAX_CPU_BOUND_NANOS = 1e6;

    /** NEW's calibration over BASE's, or 0 where that is unknown. */
    private final double calibrationLogRatio;

    /** The changes of the CPU-bound rows in ascending order, positive in the direction of the calibration. */
    private final double[] sortedChanges;

    DriftCorrection(JmhResults base, JmhResults next, List<MetricPair> pairs) {
        OptionalDouble baseNanos = CpuCalibration.findNanos(base);
        OptionalDouble nextNanos = CpuCalibration.findNanos(next);
        // Another JDK compiles the calibration loop differently, and may itself be the change under test.
        boolean sameJdk = Objects.equals(
                base.getEnvironment().get("jdk"), next.getEnvironment().get("jdk"));
        calibrationLogRatio = sameJdk && baseNanos.isPresent() && nextNanos.isPresent()
                ? Math.log(nextNanos.getAsDouble() / baseNanos.getAsDouble())
                : 0;
        sortedChanges = pairs.stream()
                .filter(DriftCorrection::isCpuBound)
                .mapToDouble(this::getAlignedChange)
                .sorted()
                .toArray();
    }

    /** The correction for {@code pair}, with the sign of the calibration's change; 0 if there is none. */
    double getLogDrift(MetricPair pair) {
        int otherRowCount = sortedChanges.length - 1;
        if (calibrationLogRatio == 0 || otherRowCount < MIN_OTHER_ROW_COUNT || !isCpuBound(pair)) {
            return 0;
        }
        int medianIndex = (otherRowCount - 1) / 2;
        boolean precedesMedian = Arrays.binarySearch(sortedChanges, getAlignedChange(pair)) <= medianIndex;
        double otherRowsMedian = sortedChanges[precedesMedian ? medianIndex + 1 : medianIndex];
        double limit = Math.min(MAX_CORRECTION_LOG_RATIO, Math.abs(calibrationLogRatio));
        return Math.copySign(Math.clamp(otherRowsMedian, 0, limit), calibrationLogRatio);
    }

    Optional<String> getWarning() {
        if (Math.abs(calibrationLogRatio) < WARNING_LOG_RATIO) {
            return Optional.empty();
        }
        return Optional.of("the CPU calibration took " + Numbers.formatFactor(Math.exp(calibrationLogRatio))
                + " as long in NEW as in BASE, which can " + (calibrationLogRatio > 0 ? "mimic" : "hide")
                + " a slowdown; ab avoids this by interleaving the forks");
    }

    private double getAlignedChange(MetricPair pair) {
        return Math.signum(calibrationLogRatio) * pair.mean().logRatio();
    }

    private static boolean isCpuBound(MetricPair pair) {
        return pair.spec().equals(MetricSpec.PRIMARY) && pair.base().getNanosPerOp() < MAX_CPU_BOUND_NANOS;
    }
}
