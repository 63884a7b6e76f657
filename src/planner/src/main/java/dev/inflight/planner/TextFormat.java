package dev.inflight.planner;

import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.List;

/** Formatting that the plan and the timeline share. */
final class TextFormat {
    private static final int SECONDS_PER_DAY = 86_400;

    private TextFormat() {}

    /** In days from two days, as under a daily quota. */
    static String formatDuration(double seconds) {
        return seconds < 2 * SECONDS_PER_DAY
                ? Numbers.formatDuration(seconds)
                : Numbers.formatFigure(seconds / SECONDS_PER_DAY) + " days";
    }

    /** Breaks at spaces. */
    static List<String> wrapLines(String text, int maxLength) {
        List<String> lines = new ArrayList<>();
        String remaining = text;
        while (remaining.length() > maxLength && remaining.lastIndexOf(' ', maxLength) > 0) {
            int spaceIndex = remaining.lastIndexOf(' ', maxLength);
            lines.add(remaining.substring(0, spaceIndex));
            remaining = remaining.substring(spaceIndex + 1);
        }
        lines.add(remaining);
        return lines;
    }
}
