package dev.inflight.latency;

import dev.inflight.workload.Durations;
import java.io.BufferedReader;
import java.io.IOException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One JSON object per line, as k6 and vegeta write. */
final class JsonLines {
    private JsonLines() {}

    static LatencyProfile read(BufferedReader reader, String firstLine) throws IOException {
        if (firstLine.contains("\"metric\"") && firstLine.contains("\"data\"")) {
            return readK6(reader);
        } else if (firstLine.contains("\"latency\"") && firstLine.contains("\"bytes_out\"")) {
            return readVegeta(reader);
        }
        throw new IllegalArgumentException("this is JSON, but not the output of 'k6 run --out json' or"
                + " 'vegeta encode'; " + UnsupportedFormat.USE_PERCENTILES);
    }

    private static LatencyProfile readVegeta(BufferedReader reader) throws IOException {
        SampleCollector samples = new SampleCollector();
        LineReader.forEachLine(reader, line -> {
            if (!line.isBlank()) {
                JsonNode call = parseJson(line);
                samples.addCall(
                        Durations.parseMillis(getText(call, "latency"), Durations.Unit.NANOSECONDS),
                        RequestStatus.classifyHttp(getText(call, "code"), getText(call, "error")));
            }
        });
        return samples.buildProfile(Durations.Unit.NANOSECONDS, "vegeta's JSON");
    }

    private static LatencyProfile readK6(BufferedReader reader) throws IOException {
        K6Requests requests = new K6Requests();
        LineReader.forEachLine(reader, line -> {
            if (line.contains(K6Requests.METRIC)) {
                addK6Sample(parseJson(line), requests);
            }
        });
        SampleCollector samples = new SampleCollector();
        requests.drainTo(samples);
        return samples.buildProfile(Durations.Unit.MILLISECONDS, "k6's JSON, metric " + K6Requests.METRIC);
    }

    private static void addK6Sample(JsonNode sample, K6Requests requests) {
        if (getText(sample, "type").equals("Point") && getText(sample, "metric").equals(K6Requests.METRIC)) {
            JsonNode data = sample.path("data");
            JsonNode tags = data.path("tags");
            requests.addRequest(
                    Durations.parseMillis(getText(data, "value"), Durations.Unit.MILLISECONDS),
                    name -> getText(tags.has(name) ? tags : data.path("metadata"), name));
        }
    }

    private static JsonNode parseJson(String line) {
        try {
            return JsonMapper.shared().readTree(line);
        } catch (JacksonException e) {
            throw new IllegalArgumentException("the JSON is malformed or truncated", e);
        }
    }

    private static String getText(JsonNode node, String field) {
        return node.path(field).asString("");
    }
}
