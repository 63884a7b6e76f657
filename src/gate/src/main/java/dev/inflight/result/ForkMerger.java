package dev.inflight.result;

import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Merges separate JMH runs of one row into one entry with all their forks. */
final class ForkMerger {
    private ForkMerger() {}

    static ObjectNode mergeEntries(ObjectNode entry, ObjectNode other) {
        int forks = Math.max(1, entry.path("forks").asInt(1));
        int added = Math.max(1, other.path("forks").asInt(1));
        double weight = (double) added / (forks + added);
        entry.put("forks", forks + added);
        mergeMetrics(entry.path("primaryMetric"), other.path("primaryMetric"), weight);
        for (Map.Entry<String, JsonNode> metric : entry.path("secondaryMetrics").properties()) {
            mergeMetrics(metric.getValue(), other.path("secondaryMetrics").path(metric.getKey()), weight);
        }
        return entry;
    }

    /** The score becomes the mean over forks, and the error their 95% interval. JMH's percentiles no longer hold. */
    private static void mergeMetrics(JsonNode metric, JsonNode other, double weight) {
        if (!(metric instanceof ObjectNode merged) || !other.path("score").isNumber()) {
            return;
        }
        if (RowParser.getRawData(merged) instanceof ArrayNode forks
                && RowParser.getRawData(other) instanceof ArrayNode added) {
            forks.addAll(added);
        }
        double score = (1 - weight) * merged.path("score").asDouble(Double.NaN)
                + weight * other.path("score").asDouble(Double.NaN);
        double margin = RowParser.parseMetric(merged).getMargin();
        merged.put("score", score).put("scoreError", margin).putObject("scorePercentiles");
        merged.putArray("scoreConfidence").add(score - margin).add(score + margin);
    }
}
