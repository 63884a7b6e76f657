package dev.inflight.result;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.statistics.distribution.TDistribution;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Parses one JSON entry, as any JMH version writes it. */
final class RowParser {
    static final String INVALID_SCORE = "has a score that is not a positive number";

    private static final List<String> SETTINGS = List.of(
            "jdkVersion",
            "vmName",
            "jmhVersion",
            "jvmArgs",
            "warmupIterations",
            "warmupTime",
            "warmupBatchSize",
            "measurementIterations",
            "measurementTime",
            "measurementBatchSize");

    /** Before JMH 1.37, profilers' names start with a middle dot, which other encodings garble. */
    private static final Pattern OLD_PREFIX = Pattern.compile("^\\P{ASCII}+");

    private static final String HISTOGRAM = "rawDataHistogram";
    /** JMH's error is half a 99.9% interval. */
    private static final double JMH_TAIL_PROBABILITY = 0.0005;

    private RowParser() {}

    static Key parseKey(JsonNode entry) {
        if (!entry.path("benchmark").isString() || !entry.path("primaryMetric").isObject()) {
            throw new IllegalArgumentException("not a JMH result: an entry has no benchmark or no primaryMetric");
        }
        return new Key(
                entry.path("benchmark").asString(""),
                entry.path("mode").asString(""),
                entry.path("threads").asInt(1),
                parseParameters(entry.path("params")));
    }

    static SortedMap<String, String> parseParameters(JsonNode object) {
        SortedMap<String, String> params = new TreeMap<>();
        object.forEachEntry((name, value) -> params.put(name, value.asString("")));
        return params;
    }

    static Row parseRow(Key key, JsonNode entry) {
        Metric primary = parsePrimaryMetric(entry);
        if (!primary.hasTimeUnit()) {
            throw new IllegalArgumentException(
                    key + " has the unit '" + primary.unit() + "', which is neither a time nor a throughput");
        }
        Map<String, Metric> secondary = new HashMap<>();
        for (Map.Entry<String, JsonNode> field : entry.path("secondaryMetrics").properties()) {
            Metric metric = parseMetric(field.getValue());
            if (Double.isFinite(metric.score())) {
                secondary.put(OLD_PREFIX.matcher(field.getKey()).replaceFirst(""), metric);
            }
        }
        Map<String, String> settings = new LinkedHashMap<>();
        for (String name : SETTINGS) {
            if (entry.hasNonNull(name)) {
                settings.put(name, formatSetting(entry.path(name)).intern());
            }
        }
        return new Row(key, primary, secondary, settings, findDefect(entry, primary));
    }

    /**
     * Without raw data, JMH's error still gives the variance over all iterations. Attributing all of it to the
     * forks overstates their noise, and so proves nothing that the raw data would not.
     */
    private static Metric parsePrimaryMetric(JsonNode entry) {
        JsonNode fields = entry.path("primaryMetric");
        Metric metric = parseMetric(fields);
        int forks = entry.path("forks").asInt(0);
        double iterationsPerFork = entry.path("measurementIterations").asInt(0);
        double error = parseNumber(fields.path("scoreError"));
        // In sample mode the error is over calls, whose number is lost.
        if (metric.hasIterations() || fields.has(HISTOGRAM) || forks < 2 || iterationsPerFork < 1 || !(error >= 0)) {
            return metric;
        }
        double iterationCount = forks * iterationsPerFork;
        double deviation = error
                * Math.sqrt(iterationCount)
                / TDistribution.of(iterationCount - 1).inverseSurvivalProbability(JMH_TAIL_PROBABILITY);
        Metric.Spread spread =
                new Metric.Spread(forks, deviation * Math.sqrt((iterationCount - 1) / iterationsPerFork / (forks - 1)));
        return new Metric(metric.score(), metric.unit(), metric.forkMeans(), List.of(), spread);
    }

    static Metric parseMetric(JsonNode metric) {
        double score = parseNumber(metric.path("score"));
        String unit = metric.path("scoreUnit").asString("");
        List<Double> means = new ArrayList<>();
        List<Double> bests = new ArrayList<>();
        for (JsonNode fork : getRawData(metric)) {
            double mean = computeMean(fork);
            if (Double.isFinite(mean)) {
                means.add(mean);
                bests.add(findBestIteration(fork, Metric.higherIsBetter(unit)));
            }
        }
        return new Metric(score, unit, means.isEmpty() ? List.of(score) : means, bests, null);
    }

    /** An iteration in which nothing was measured is not the best. */
    private static double findBestIteration(JsonNode fork, boolean higherIsBetter) {
        double best = 0;
        for (JsonNode iteration : fork) {
            double score = computeMean(List.of(iteration));
            if (score > 0 && (best == 0 || (score > best) == higherIsBetter)) {
                best = score;
            }
        }
        return best;
    }

    static JsonNode getRawData(JsonNode metric) {
        return metric.path(metric.has(HISTOGRAM) ? HISTOGRAM : "rawData");
    }

    /** An iteration is a number or, in sample mode, a list of values with their counts. */
    private static double computeMean(Iterable<JsonNode> iterations) {
        double sum = 0;
        double count = 0;
        for (JsonNode iteration : iterations) {
            if (!iteration.isArray()) {
                sum += parseNumber(iteration);
                count++;
            }
            for (JsonNode bucket : iteration) {
                sum += parseNumber(bucket.path(0)) * parseNumber(bucket.path(1));
                count += parseNumber(bucket.path(1));
            }
        }
        return sum / count;
    }

    /** A benchmark that throws leaves the iterations before it looking normal. */
    private static @Nullable String findDefect(JsonNode entry, Metric primary) {
        JsonNode forks = getRawData(entry.path("primaryMetric"));
        int iterationsPerFork = entry.path("measurementIterations").asInt(1);
        long declaredCount = (long) Math.max(1, entry.path("forks").asInt(1)) * iterationsPerFork;
        long actualCount = 0;
        for (JsonNode fork : forks) {
            actualCount += Math.min(iterationsPerFork, fork.size());
        }
        if (actualCount < declaredCount && !forks.isEmpty()) {
            return "has " + actualCount + " of its " + declaredCount + " iterations";
        }
        boolean usable =
                Double.isFinite(primary.score()) && primary.forkBests().size() == forks.size() && primary.isPositive();
        return usable ? null : INVALID_SCORE;
    }

    /** JMH writes what is not finite as a string, and some converters quote every number. */
    static double parseNumber(JsonNode node) {
        return node.isNumber() || node.isString() ? node.asDouble(Double.NaN) : Double.NaN;
    }

    private static String formatSetting(JsonNode node) {
        if (!node.isArray()) {
            return node.asString("");
        }
        List<String> values = new ArrayList<>();
        node.forEach(value -> values.add(HomeDirectoryRedactor.redact(value.asString(""))));
        return values.isEmpty() ? "none" : String.join(" ", values);
    }
}
