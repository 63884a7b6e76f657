package dev.inflight.run;

import dev.inflight.page.Text;
import dev.inflight.run.ForkSchedule.ScheduledFork;
import java.io.PrintWriter;

/** Reports each fork. On a terminal it overwrites the last report. Elsewhere only a few are printed, unless verbose. */
final class Progress {
    /** A line that wraps cannot be overwritten, and terminals have at least 80 columns. */
    private static final int TERMINAL_WIDTH = 79;

    private static final int MAX_LINE_COUNT = 3;

    private final int forkCount;
    private final PrintWriter err;
    private final boolean isVerbose;
    private final boolean overwritesLine;
    private int startedCount;

    /** {@code isVerbose} means that JMH's log shares the terminal. */
    @SuppressWarnings("SystemConsoleNull") // Java 25 returns null again if the output is redirected.
    Progress(int forkCount, PrintWriter err, boolean isVerbose) {
        this.forkCount = forkCount;
        this.err = err;
        this.isVerbose = isVerbose;
        overwritesLine = !isVerbose && System.console() != null;
    }

    void startFork(ScheduledFork fork, double remainingSeconds) {
        String status = "[%d/%d, about %s left]"
                .formatted(
                        startedCount + 1,
                        Math.max(forkCount, startedCount + 1),
                        ForkSchedule.formatDuration(remainingSeconds));
        String line = Text.toSingleLine(status + " " + fork.estimate().row() + ", fork " + (fork.forkIndex() + 1));
        if (isVerbose) {
            err.println(line);
        } else if (overwritesLine) {
            overwriteLine(line);
        } else if (startedCount % Math.ceilDiv(forkCount, MAX_LINE_COUNT) == 0) {
            err.println(status);
        }
        startedCount++;
    }

    /** With an empty {@code line}, frees the terminal's current line for other output. */
    void overwriteLine(String line) {
        if (overwritesLine) {
            err.print((line + " ".repeat(TERMINAL_WIDTH)).substring(0, TERMINAL_WIDTH) + "\r");
            err.flush();
        }
    }
}
