package dev.inflight.run;

import dev.inflight.page.Text;
import dev.inflight.run.ForkSchedule.ScheduledFork;
import java.io.PrintWriter;

/**
 * Reports each fork with the remaining time: the schedule's estimate, scaled by how long the finished forks took. On a
 * terminal each report overwrites the previous one. Elsewhere only a few are printed, unless JMH's log is shown.
 */
final class Progress {
    /** Counts as work that finished on time, so that one slow fork at the start does not scale the whole estimate. */
    private static final double PRIOR_SECONDS = 5;

    /** A line that wraps cannot be overwritten, and terminals have at least 80 columns. */
    private static final int TERMINAL_WIDTH = 79;

    private static final int MAX_LINE_COUNT = 3;

    enum Style {
        OVERWRITE,
        FEW_LINES,
        LINE_PER_FORK
    }

    private final int forkCount;
    private final PrintWriter err;
    private final Style style;
    private final long startNanos = System.nanoTime();
    private int passedCount;
    private double finishedSeconds;
    private double remainingSeconds;

    Progress(ForkSchedule schedule, PrintWriter err, Style style) {
        this.forkCount = schedule.getForkCount();
        this.remainingSeconds = schedule.getTotalSeconds();
        this.err = err;
        this.style = style;
    }

    void startFork(ScheduledFork fork) {
        DurationEstimate estimate = fork.estimate();
        double slowdown = (PRIOR_SECONDS + (System.nanoTime() - startNanos) / 1e9) / (PRIOR_SECONDS + finishedSeconds);
        String line = Text.toSingleLine("[%d/%d, about %s left] %s, fork %d of %d"
                .formatted(
                        passedCount + 1,
                        forkCount,
                        ForkSchedule.formatDuration(slowdown * remainingSeconds),
                        estimate.row(),
                        fork.forkIndex() + 1,
                        estimate.getLaunchCount()));
        if (style == Style.OVERWRITE) {
            overwriteLine(line);
        } else if (style == Style.LINE_PER_FORK) {
            err.println(line);
        } else if (passedCount % Math.ceilDiv(forkCount, MAX_LINE_COUNT) == 0) {
            err.println(line.substring(0, line.indexOf(']') + 1));
        }
        finishedSeconds += estimate.forkSeconds();
        skipFork(fork);
    }

    void skipFork(ScheduledFork fork) {
        passedCount++;
        remainingSeconds -= fork.estimate().forkSeconds();
    }

    /** Frees the terminal's current line for other output. */
    void clearLine() {
        if (style == Style.OVERWRITE) {
            overwriteLine("");
        }
    }

    private void overwriteLine(String line) {
        err.print((line + " ".repeat(TERMINAL_WIDTH)).substring(0, TERMINAL_WIDTH) + "\r");
        err.flush();
    }
}
