package dev.inflight.view;

import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.ObjectMapper;

/** Headless Chromium. {@code measure.js} defines each measurement. */
final class Browser {
    /** @param roundingError the most by which the printed value can be off, as a fraction of it */
    record Bar(double value, double roundingError, double width, double height) {}

    record Dot(double x, double y) {}

    record TableRow(String name, String colour) {}

    /** Lengths are in pixels, and brightnesses from 0 to 1. */
    record Rendering(
            String firstScreen,
            String initialText,
            String text,
            double backgroundBrightness,
            int overflow,
            int externalReferenceCount,
            List<String> links,
            List<String> brokenWords,
            List<String> clippedLabels,
            List<String> linkedRowsWithoutColumnNames,
            double minLabelSize,
            double maxPictureBrightness,
            double minLabelContrast,
            List<List<Bar>> bars,
            List<List<Dot>> lines,
            List<TableRow> rows) {}

    private Browser() {}

    /** The page at each of the widths. */
    static List<Rendering> renderPage(Path page, boolean dark, int... widths) throws IOException {
        String frames = Arrays.stream(widths)
                .mapToObj(width -> "<iframe src='%s' width=%d height=720></iframe>".formatted(page.toUri(), width))
                .collect(Collectors.joining());
        Path viewer = Files.writeString(
                page.resolveSibling("viewer.html"),
                "<!DOCTYPE html><script src='%s'></script><body>%s"
                        .formatted(Browser.class.getResource("measure.js"), frames));
        Path profile = Files.createTempDirectory(Path.of("target"), "chromium").toAbsolutePath();
        List<String> command = new ArrayList<>(List.of(
                findChromium(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--hide-scrollbars",
                "--allow-file-access-from-files",
                "--blink-settings=preferredColorScheme=" + (dark ? 0 : 1),
                "--user-data-dir=" + profile,
                "--dump-dom",
                viewer.toUri().toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.add(1, "--no-sandbox");
        }
        Process browser = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String dom = new String(browser.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        String body = dom.substring(dom.indexOf("<body>") + "<body>".length(), dom.indexOf("</body>"));
        String json = URLDecoder.decode(body, StandardCharsets.UTF_8);
        return List.of(new ObjectMapper().readValue(json, Rendering[].class));
    }

    private static String findChromium() {
        Optional<Path> found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(directory -> Stream.of("google-chrome", "chromium").map(name -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst();
        if (found.isEmpty()) {
            String message = "neither chromium nor google-chrome is on PATH";
            assertNull(System.getenv("CI"), "CI is set, but " + message);
            System.err.println("Skipping the report's browser test: " + message);
            abort(message);
        }
        return found.orElseThrow().toString();
    }
}
