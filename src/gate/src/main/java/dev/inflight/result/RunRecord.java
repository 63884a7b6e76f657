package dev.inflight.result;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * What JMH's JSON leaves out, kept beside {@code X.json} as {@code X.env.json}.
 *
 * @param complete whether the run reached its end
 * @param shard which of {@code shards} this run was, from 1
 * @param looks the maximum number of interim analyses
 * @param failed the reason, by benchmark
 * @param skipped the reason, by benchmark
 */
public record RunRecord(
        boolean complete,
        int shard,
        int shards,
        int looks,
        Map<String, String> environment,
        Map<String, String> failed,
        Map<String, String> skipped) {
    /** The suffix of the reason for a benchmark that was aborted because another had failed. */
    public static final String BY_FAIL_ON_ERROR = "by -foe";

    private static final String SUFFIX = ".env.json";
    private static final int FORMAT_VERSION = 1;

    private record Versioned(
            int formatVersion, @JsonUnwrapped RunRecord run) {}

    public static Path getPathFor(Path results) {
        return ResultFile.getSiblingPath(results, SUFFIX);
    }

    public static boolean isRecordFile(Path file) {
        return file.toString().endsWith(SUFFIX);
    }

    boolean ranAllBenchmarks() {
        return complete && failed.values().stream().noneMatch(reason -> reason.endsWith(BY_FAIL_ON_ERROR));
    }

    void writeBeside(Path results) throws IOException {
        JsonFiles.write(getPathFor(results), new Versioned(FORMAT_VERSION, this));
    }

    public static Optional<RunRecord> readBeside(Path results) {
        Path file = getPathFor(results);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        JsonNode fields;
        try {
            fields = JsonFiles.MAPPER.readTree(file.toFile());
        } catch (JacksonException e) {
            throw new IllegalArgumentException(file + ": not readable as JSON", e);
        }
        if (fields.path("formatVersion").asInt(0) != FORMAT_VERSION) {
            throw new IllegalArgumentException(file + ": not a run record of format version " + FORMAT_VERSION);
        }
        return Optional.of(new RunRecord(
                fields.path("complete").asBoolean(false),
                fields.path("shard").asInt(1),
                fields.path("shards").asInt(1),
                fields.path("looks").asInt(1),
                parseStringMap(fields.path("environment")),
                parseStringMap(fields.path("failed")),
                parseStringMap(fields.path("skipped"))));
    }

    private static Map<String, String> parseStringMap(JsonNode object) {
        Map<String, String> values = new LinkedHashMap<>();
        object.forEachEntry((name, value) ->
                values.put(HomeDirectoryRedactor.redact(name), HomeDirectoryRedactor.redact(value.asString(""))));
        return values;
    }
}
