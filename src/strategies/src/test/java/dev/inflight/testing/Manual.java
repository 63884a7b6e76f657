package dev.inflight.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The library's README, as seen from any module's directory under {@code src}. */
public final class Manual {
    private Manual() {}

    public static List<String> readExamples() throws IOException {
        return Pattern.compile("(?s)```java\\R(.*?)```")
                .matcher(Files.readString(Path.of("../strategies/README.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
