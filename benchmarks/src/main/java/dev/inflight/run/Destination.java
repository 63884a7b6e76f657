package dev.inflight.run;

import dev.inflight.result.ResultFile;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.options.Options;

/**
 * The files of a run. JSON is always written, since the report and the gate need it.
 *
 * @param requested the file in the format that the user requested; the same as {@code json} if that is JSON
 */
public record Destination(Path json, Path requested, ResultFormatType format) {
    /** Without {@code -rf}, the format follows the file's name. */
    public static Destination of(Options options) {
        String name = options.getResult().orElse("");
        ResultFormatType format = options.getResultFormat()
                .orElse(Arrays.stream(ResultFormatType.values())
                        .filter(type -> name.endsWith(getExtension(type)))
                        .findFirst()
                        .orElse(ResultFormatType.JSON));
        Path requested = Path.of(options.getResult().orElse("results/latest" + getExtension(format)));
        if (format == ResultFormatType.JSON) {
            return new Destination(requested, requested, format);
        }
        String stem = requested.toString().replaceFirst("\\" + getExtension(format) + "$", "");
        return new Destination(Path.of(stem + ".json"), requested, format);
    }

    public Path getReportPath() {
        return ResultFile.getSiblingPath(json, ".html");
    }

    private static String getExtension(ResultFormatType format) {
        return "." + format.name().toLowerCase(Locale.ROOT);
    }
}
