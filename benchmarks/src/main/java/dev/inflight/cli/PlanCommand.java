package dev.inflight.cli;

import dev.inflight.gate.cli.Command;
import dev.inflight.latency.LatencyFile;
import dev.inflight.latency.LatencyProfile;
import dev.inflight.latency.Percentiles;
import dev.inflight.planner.Pacing;
import dev.inflight.planner.Plan;
import dev.inflight.planner.PlanView;
import dev.inflight.planner.RateLimit;
import dev.inflight.planner.UserJob;
import dev.inflight.workload.Durations;
import java.io.File;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(name = "plan", description = "Predicts how long your own job takes. It calls no API.")
final class PlanCommand extends Command {
    /** Also matches malformed percentiles, such as 80ms or p50:80, so that they are not reported as a missing file. */
    private static final Pattern PERCENTILE_SYNTAX =
            Pattern.compile("[^/#]*=[^/#]*|[pP]\\d+\\s*:.*|[\\d.]+\\s*(ms|s)?");

    enum Format {
        TEXT,
        JSON
    }

    @Option(names = "--calls", paramLabel = "N", required = true, description = "How many calls the job makes.")
    long calls;

    @Option(
            names = "--latency",
            paramLabel = "FILE|p50=80ms,p99=1.2s",
            required = true,
            description =
                    "Percentiles, with p100 as the timeout; or a list, a CSV, an HdrHistogram table, or the results"
                            + " of JMeter, k6, Gatling, hey, oha, vegeta or ab.")
    String latency = "";

    @Option(names = "--limit", paramLabel = "L", required = true, description = "How many may be in flight.")
    long limit;

    @Option(names = "--rate", paramLabel = "100/s", description = "How many may start per s, min, h or day (no limit).")
    @Nullable
    String rate;

    @Option(
            names = "--budget",
            paramLabel = "90000/min",
            description = "How much weight, such as tokens, may start per s, min, h or day (no limit).")
    @Nullable
    String budget;

    @Option(
            names = {"--weight", "--mean-weight"},
            paramLabel = "W",
            description = "The mean weight, or its estimate, that a start is charged to --budget.")
    @Nullable
    Double weight;

    @Option(
            names = "--actual-weight",
            paramLabel = "W",
            description = "The mean weight that results report, which replaces the estimate (--weight).")
    @Nullable
    Double actualWeight;

    @Option(
            names = "--burst",
            paramLabel = "N",
            description = "How many calls of --rate may start at once (1; all, for a period over a minute).")
    @Nullable
    Long burst;

    @Option(
            names = "--budget-burst",
            paramLabel = "W",
            description = "How much weight of --budget may start at once (1; all, for a period over a minute).")
    @Nullable
    Long budgetBurst;

    @Option(names = "--column", paramLabel = "NAME", description = "The CSV column that holds the durations.")
    @Nullable
    String column;

    @Option(names = "--unit", paramLabel = "ns|us|ms|s", description = "The unit of numbers that have none (ms).")
    @Nullable
    String unit;

    @Option(names = "--format", paramLabel = "text|json", description = "The output format (text).")
    Format format = Format.TEXT;

    @Override
    protected int run(PrintWriter out, PrintWriter err) {
        int checkedCalls = (int) checkRange("--calls", calls, UserJob.MAX_CALL_COUNT);
        int checkedLimit = (int) checkRange("--limit", limit, UserJob.getMaxLimit(checkedCalls));
        Pacing pacing = createPacing();
        LatencyProfile profile = readLatency();
        PlanView view =
                new PlanView(profile, Plan.create(new UserJob(checkedCalls, profile.latency(), checkedLimit, pacing)));
        out.print(format == Format.JSON ? view.renderJson() : view.renderText());
        return 0;
    }

    private LatencyProfile readLatency() {
        Durations.Unit unitOption = unit == null ? null : Durations.Unit.parse(unit);
        if (PERCENTILE_SYNTAX.matcher(latency).matches() && !new File(latency).exists()) {
            Durations.Unit defaultUnit = Objects.requireNonNullElse(unitOption, Durations.Unit.MILLISECONDS);
            return parseOption("--latency", () -> Percentiles.parse(latency, defaultUnit));
        }
        return LatencyFile.readNamed(latency, column, unitOption);
    }

    private Pacing createPacing() {
        RateLimit rateLimit = parseQuota("--rate", rate, "--burst", burst);
        RateLimit budgetLimit = parseQuota("--budget", budget, "--budget-burst", budgetBurst);
        if (budgetLimit == null && weight == null && actualWeight == null) {
            return new Pacing(rateLimit, null, 1, 1);
        }
        if (budgetLimit == null || weight == null) {
            throw new IllegalArgumentException("--budget and --weight go together, and --actual-weight requires both,"
                    + " as in --budget 90000/min --weight 1200");
        }
        return new Pacing(
                rateLimit,
                budgetLimit,
                checkWeight("--weight", weight, budgetLimit),
                checkWeight("--actual-weight", Objects.requireNonNullElse(actualWeight, weight), budgetLimit));
    }

    private static @Nullable RateLimit parseQuota(
            String option, @Nullable String text, String burstOption, @Nullable Long burst) {
        if (text == null) {
            if (burst != null) {
                throw new IllegalArgumentException(burstOption + " requires " + option
                        + "; --burst is in calls, for --rate, and --budget-burst is in weight, for --budget");
            }
            return null;
        }
        RateLimit quota = RateLimit.parse(option, text);
        return burst == null ? quota : quota.withBurst(checkRange(burstOption, burst, quota.amount()));
    }

    private static double checkWeight(String option, double weight, RateLimit budget) {
        if (!(weight > 0 && weight <= budget.amount())) {
            throw new IllegalArgumentException(
                    option + " must be above 0 and at most the budget of " + budget.amount() + ", but was " + weight);
        }
        return weight;
    }
}
