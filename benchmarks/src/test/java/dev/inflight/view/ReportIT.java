package dev.inflight.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.cli.Invocation;
import dev.inflight.view.Browser.Rendering;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The report, by what headless Chromium draws. */
@Timeout(120)
class ReportIT {
    private static final int PHONE_WIDTH = 360;
    private static final int DESKTOP_WIDTH = 1200;

    @TempDir
    Path directory;

    @Test
    void thePublishedPageIsLegible() throws IOException {
        Path report = Files.copy(Path.of("../results/jdk25.html"), directory.resolve("report.html"));

        assertLegible(report, false, 680, DESKTOP_WIDTH);
        assertLegible(report, true, PHONE_WIDTH);
    }

    @Test
    void theFirstScreenOfAPhoneHasTheSlowdownAndTheCode() throws IOException {
        Rendering page = Browser.renderPage(writeReport(ReleasedRun.FILE.toString()), false, 390)
                .getFirst();

        assertThat(page.firstScreen())
                .contains("Use a pool", "Strategy.pool(20)")
                .containsPattern("window \\d.\\d+×");
    }

    private static void assertLegible(Path report, boolean dark, int... widths) throws IOException {
        for (Rendering page : Browser.renderPage(report, dark, widths)) {
            assertValidLayout(page);
            assertThat(page.text()).containsSubsequence("The answer", "waits on a timer", "Contents");
            assertThat(page.links())
                    .containsSubsequence(
                            MigrationAdvice.TITLE,
                            "Time to finish",
                            "Cost per operation",
                            "Which limiter, if I do not know the limit?",
                            "Behaviour",
                            "Environment");
            assertThat(page.linkedRowsWithoutColumnNames()).isEmpty();
            assertThat(page.backgroundBrightness() < 0.5).isEqualTo(dark);
            assertThat(page.maxPictureBrightness()).isLessThanOrEqualTo(dark ? 0.3 : 1);
            assertThat(page.minLabelContrast()).isGreaterThan(0.4);
        }
    }

    @Test
    void aCostThatGrowsByRatiosIsAStraightLineUnderAWholeTitle() throws IOException {
        String size = "aVeryLongNameForTheSize".repeat(4);
        Path file = writeResults(
                "sizes.json",
                Stream.of(10, 100, 1000).map(n -> formatRow("sort", "\"%s\": \"%d\"".formatted(size, n), n * n)));

        Rendering page = Browser.renderPage(writeReport(file.toString()), false, PHONE_WIDTH)
                .get(0);

        assertValidLayout(page);
        assertThat(page.text()).contains("Cost against " + size);
        List<Browser.Dot> dots = page.lines().get(0);
        assertThat(dots.get(2).x() - dots.get(0).x()).isGreaterThan(200);
        assertThat(dots.get(0).y() - dots.get(2).y()).isGreaterThan(100);
        assertThat(dots.get(1).x()).isCloseTo((dots.get(0).x() + dots.get(2).x()) / 2, within(1.0));
        assertThat(dots.get(1).y()).isCloseTo((dots.get(0).y() + dots.get(2).y()) / 2, within(1.0));
    }

    @Test
    void aComparisonOpensWithItsVerdictAndKeepsItsShapeAtEveryWidth() throws IOException {
        String name = "<script>" + "long".repeat(40);
        String markup = "\"p\": \"\\\"><img src=x>\"";
        Path base =
                writeResults("base.json", Stream.of(formatRow(name, markup, 123_456), formatRow("steady", markup, 5)));
        Path next =
                writeResults("new.json", Stream.of(formatRow(name, markup, 234_567), formatRow("steady", markup, 5)));

        Path report = writeReport(next.toString(), "--baseline", base.toString());

        for (Rendering page : Browser.renderPage(report, false, PHONE_WIDTH, 641, 680, 720, 900, DESKTOP_WIDTH)) {
            assertValidLayout(page);
            assertThat(page.initialText()
                            .lines()
                            .filter(line -> !line.isBlank())
                            .skip(1)
                            .findFirst())
                    .hasValueSatisfying(verdict -> assertThat(verdict).contains("Failed", "1 regression"));
            assertThat(page.initialText()).contains("base.json", "new.json", "<img src=x>", "NEW alone");
            assertThat(page.initialText()).doesNotContain("The answer").doesNotContainPattern("B.steady.*\\sunchanged");
            assertThat(page.rows().get(0).name()).contains(name);
            assertThat(page.rows().get(1).name()).contains("B.steady");
            assertThat(page.rows().get(0).colour())
                    .isNotEqualTo(page.rows().get(1).colour());
        }
    }

    @Test
    void aComparisonTakesTheOptionsOfCompare() throws IOException {
        String base = writeResults("base.json", Stream.of(formatRow("a", "", 100), formatRow("gone", "", 1)))
                .toString();
        String next =
                writeResults("new.json", Stream.of(formatRow("a", "", 150))).toString();

        assertThat(writeReport(next, "--baseline", base)).content().contains("Failed");
        assertThat(Invocation.of("compare", base, next, "--threshold", "80", "--allow-missing")
                        .exitCode())
                .isZero();
        assertThat(writeReport(next, "--baseline", base, "--threshold", "80", "--allow-missing"))
                .content()
                .contains("Passed")
                .doesNotContain("Failed");
    }

    @Test
    void anOptionThatJudgesIsRejectedWithoutABaseline() throws IOException {
        String next =
                writeResults("new.json", Stream.of(formatRow("a", "", 150))).toString();
        Path page = directory.resolve("report.html");

        for (String option : List.of("--threshold=5", "--allow-missing")) {
            Invocation rejected = Invocation.of("report", next, "-o", page.toString(), option);

            assertThat(rejected.exitCode()).isEqualTo(2);
            assertThat(rejected.err()).hasLineCount(1).contains(option.replace("=5", "") + " needs --baseline");
        }
        assertThat(page).doesNotExist();
    }

    private static void assertValidLayout(Rendering page) {
        assertThat(page.overflow()).as("overflow").isZero();
        assertThat(page.externalReferenceCount()).as("external references").isZero();
        assertThat(page.brokenWords()).as("broken words").isEmpty();
        assertThat(page.clippedLabels()).as("clipped labels").isEmpty();
        assertThat(page.minLabelSize()).as("smallest label").isGreaterThanOrEqualTo(9);
        assertThat(page.bars()).isNotEmpty().allSatisfy(ReportIT::assertToScale);
    }

    private static void assertToScale(List<Browser.Bar> chart) {
        Browser.Bar longest = chart.stream()
                .max(Comparator.comparingDouble(Browser.Bar::width))
                .orElseThrow();
        assertThat(longest.width()).isGreaterThan(150);
        assertThat(chart).allSatisfy(bar -> {
            double width = longest.width() * bar.value() / longest.value();
            double roundingError = (1 + bar.roundingError()) / (1 - longest.roundingError()) - 1;
            assertThat(bar.width()).isCloseTo(width, within(1 + (0.01 + roundingError) * width));
            assertThat(bar.height()).isGreaterThan(5);
        });
    }

    private static String formatRow(String method, String params, double nanos) {
        return """
                {"benchmark": "a.B.%s", "mode": "avgt", "forks": 3, "params": {%s},
                 "primaryMetric": {"score": %s, "scoreUnit": "ns/op", "rawData": [[%<s], [%<s], [%<s]]}}""".formatted(method, params, nanos);
    }

    private Path writeResults(String name, Stream<String> rows) throws IOException {
        return Files.writeString(directory.resolve(name), rows.toList().toString());
    }

    private Path writeReport(String... arguments) {
        Path page = directory.resolve("report.html");
        List<String> command = new ArrayList<>(List.of("report", "-o", page.toString()));
        command.addAll(List.of(arguments));
        assertThat(Invocation.of(command.toArray(String[]::new)).exitCode()).isZero();
        return page;
    }
}
