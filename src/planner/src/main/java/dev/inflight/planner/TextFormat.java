package dev.inflight.planner;

import dev.inflight.page.Numbers;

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
}
