package dev.inflight.run;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** What this jar was built from. */
final class BuildInfo {
    private BuildInfo() {}

    /** The commit and the peers' versions. */
    static Map<String, String> readProperties() throws IOException {
        Properties build = new Properties();
        try (InputStream in = BuildInfo.class.getResourceAsStream("build.properties")) {
            build.load(in);
        }
        Map<String, String> properties = new TreeMap<>();
        // Outside a Git checkout, Maven leaves the commit's placeholder as it is.
        build.forEach((name, value) ->
                properties.put(name.toString(), value.toString().startsWith("$") ? "unknown" : value.toString()));
        return properties;
    }
}
