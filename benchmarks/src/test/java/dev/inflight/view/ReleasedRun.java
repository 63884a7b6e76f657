package dev.inflight.view;

import dev.inflight.result.JmhResults;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Some rows of the run that release 5edcfb1 published, with its record, and copies of them with changes. */
final class ReleasedRun {
    static final Path FILE = Path.of("src/test/resources/released/5edcfb1.json");

    private static final ObjectMapper MAPPER = new ObjectMapper();

    private final ArrayNode rows;

    ReleasedRun() throws IOException {
        rows = (ArrayNode) MAPPER.readTree(FILE.toFile());
    }

    ReleasedRun retainContenders(String... contenders) {
        rows.removeIf(row -> !List.of(contenders).contains(getContenderId(row)));
        return this;
    }

    /** Keeps as many of a contender's forks as there are factors, each that many times as slow. */
    ReleasedRun scaleForks(String contender, double... factors) {
        for (JsonNode row : rows) {
            if (getContenderId(row).equals(contender)) {
                ObjectNode metric = (ObjectNode) row.get("primaryMetric");
                JsonNode forks = metric.get("rawData");
                ArrayNode scaled = metric.putArray("rawData");
                for (int fork = 0; fork < factors.length; fork++) {
                    ArrayNode iterations = scaled.addArray();
                    for (JsonNode iteration : forks.get(fork)) {
                        iterations.add(iteration.asDouble() * factors[fork]);
                    }
                }
                metric.put(
                        "score",
                        metric.get("score").asDouble()
                                * Arrays.stream(factors).average().orElseThrow());
                ((ObjectNode) row).put("forks", factors.length);
            }
        }
        return this;
    }

    JmhResults saveAs(Path file) throws IOException {
        MAPPER.writeValue(file.toFile(), rows);
        return JmhResults.read(file);
    }

    private static String getContenderId(JsonNode row) {
        String method = row.get("benchmark").asString("").replaceFirst(".*\\.", "");
        return row.at("/params/contender").stringValue(method);
    }
}
