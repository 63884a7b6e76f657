package dev.inflight.planner;

import static dev.inflight.page.Numbers.formatCount;
import static dev.inflight.page.Numbers.formatDuration;

import dev.inflight.contender.Contender;
import dev.inflight.latency.LatencyProfile;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.page.Text;
import dev.inflight.workload.Latency;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Renders a plan and the latency profile that it is based on. */
public final class PlanView {
    private static final String ASSUMPTION =
            "This assumes that latency does not depend on load, and that calls are independent and are not retried.";
    /** With fewer draws than this, none lies above the 95th percentile. */
    private static final int MIN_P95_DRAW_COUNT = 20;

    private final LatencyProfile profile;
    private final Plan plan;
    private final UserJob job;
    private final @Nullable TailSensitivity tail;

    public PlanView(LatencyProfile profile, Plan plan) {
        this.profile = profile;
        this.plan = plan;
        job = plan.job();
        LatencyProfile.UnknownTail unknownTail = profile.tail();
        tail = unknownTail == null ? null : TailSensitivity.evaluate(plan, unknownTail);
    }

    public String renderJson() {
        return new PlanJson(profile, plan, tail).render(ASSUMPTION);
    }

    public String renderText() {
        List<Block> blocks = new ArrayList<>();
        addParagraph(blocks, describeLatency());
        profile.excludedRows()
                .forEach((reason, count) ->
                        addParagraph(blocks, "Excluded " + formatCount(count, "row") + ": " + reason + "."));
        addParagraph(blocks, String.join(" ", profile.notes()));
        addParagraph(blocks, describeJob());
        blocks.add(createTable());
        addParagraph(blocks, tail == null ? "" : describeTail(tail));
        addParagraph(blocks, describeSkew());
        addParagraph(blocks, describeBottleneck());
        addParagraph(blocks, "Use the pool, which starts the next call as soon as a slot is free:");
        blocks.add(new Block.Code(PlanCode.generatePool(job)));
        addParagraph(blocks, "For an HTTP API, this also retries throttled calls and follows quota headers:");
        blocks.add(new Block.Code(PlanCode.generateHttpPool(job)));
        addParagraph(blocks, describeHedging());
        Hedging.Advice advice = plan.hedging().advice();
        if (advice != Hedging.Advice.DO_NOT_HEDGE) {
            blocks.add(new Block.Code(PlanCode.generateHedged(job, advice == Hedging.Advice.HEDGE_CANCELLING_LOSERS)));
        }
        addParagraph(blocks, ASSUMPTION);
        return Text.render(blocks);
    }

    private static void addParagraph(List<Block> blocks, String text) {
        if (!text.isEmpty()) {
            blocks.add(new Block.Paragraph(text));
        }
    }

    private String describeLatency() {
        Latency latency = profile.latency();
        String source = profile.count() == 0
                ? profile.format()
                : formatCount(profile.count(), "call") + " in " + profile.format() + " (unit: "
                        + profile.unit().getSymbol() + ")";
        return "Latency: p50 " + formatMillis(latency.getMillisAt(0.5)) + ", p99 "
                + formatMillis(latency.getMillisAt(0.99)) + ", mean " + formatMillis(latency.getMeanMillis())
                + ", from " + source + ".";
    }

    private static String formatMillis(double millis) {
        return Numbers.formatFigure(PlanJson.roundToNanos(millis)) + " ms";
    }

    private String describeJob() {
        return formatCount(job.callCount(), "call") + ", " + Numbers.formatInteger(job.limit()) + " at once"
                + describeQuota("rate", job.pacing().rate())
                + describeQuota("budget", job.pacing().budget())
                + ", over " + job.getDrawCount() + " simulated draws"
                + (job.getDrawCount() < MIN_P95_DRAW_COUNT ? " (so the 95th percentile is approximate):" : ":");
    }

    private static String describeQuota(String name, @Nullable RateLimit limit) {
        return limit == null
                ? ""
                : ", a " + name + " of " + Numbers.formatInteger((double) limit.amount()) + " per "
                        + formatDuration(limit.period().toNanos() / 1e9)
                        + (limit.burst() == 1
                                ? " (evenly spaced)"
                                : " (burst " + Numbers.formatInteger((double) limit.burst()) + ")");
    }

    private Block createTable() {
        return new Block.Table(
                List.of("strategy", "median", "95th percentile"),
                plan.forecasts().stream()
                        .map(forecast -> List.of(
                                forecast.strategy().getId(),
                                formatDuration(forecast.medianSeconds()),
                                formatDuration(forecast.p95Seconds())))
                        .toList());
    }

    private static String describeTail(TailSensitivity tail) {
        Double maxSeconds = tail.poolSecondsIfAllTimeOut();
        String range = "If no call is slower than " + tail.beyond() + ", the pool takes "
                + formatDuration(tail.poolSecondsIfNoneSlower()) + " and the window "
                + formatDuration(tail.windowSecondsIfNoneSlower())
                + (tail.hedgingRestsOnIt() ? ", and hedging is not advised." : ".")
                + (maxSeconds == null
                        ? ""
                        : " If every slower call times out, the pool takes " + formatDuration(maxSeconds) + ".");
        return !tail.decides()
                ? range
                : "This result depends on the assumed tail. " + range + " To narrow it, specify "
                        + (maxSeconds == null ? "your timeout as p100, " : "")
                        + "a higher percentile or a latency file.";
    }

    private String describeSkew() {
        double slotSeconds = job.getWorkPerSlotSeconds();
        return plan.getForecast(Contender.POOL).medianSeconds() >= 0.97 * slotSeconds
                ? ""
                : "Rare slow calls raise the mean above the median. The average run takes at least "
                        + formatDuration(slotSeconds) + ".";
    }

    private String describeBottleneck() {
        String bottleneck = switch (plan.bottleneck()) {
            case RATE -> "the rate: a higher limit would gain little.";
            case BUDGET ->
                "the budget: a higher limit would gain little."
                        + (job.pacing().correctsWeight()
                                ? ""
                                : " If --weight is an upper bound, such as a maximum token count, add --actual-weight.");
            case LIMIT -> "the concurrency limit" + (job.pacing().hasQuota() ? ", not the quota." : ".");
            case LATENCY -> "latency: the job mostly waits for its slowest calls.";
        };
        return "The bottleneck is " + bottleneck + " The smallest limit within 5% of the pool's time is "
                + Numbers.formatInteger(plan.smallestLimit()) + ".";
    }

    private String describeHedging() {
        Hedging hedging = plan.hedging();
        String subject = "Hedging, a second attempt at any call that has run for "
                + formatDuration(job.getHedgeDelay().toNanos() / 1e9) + ", ";
        return switch (hedging.advice()) {
            case DO_NOT_HEDGE ->
                subject + "is not advised: it takes " + describeForecast(hedging.keepingLosers()) + ".";
            case HEDGE ->
                subject + "is advised if the calls are idempotent. It takes "
                        + describeForecast(hedging.keepingLosers()) + ":";
            case HEDGE_CANCELLING_LOSERS ->
                subject + "gains little by default ("
                        + formatDuration(hedging.keepingLosers().medianSeconds())
                        + "), because the losing attempt keeps its slot. With cancellation it takes "
                        + describeForecast(hedging.cancellingLosers()) + ". Use it only if the calls are idempotent and"
                        + " a cancelled call stops on the server, or the server will see more than "
                        + Numbers.formatInteger(job.limit()) + " at once:";
        };
    }

    private static String describeForecast(Forecast hedged) {
        return formatDuration(hedged.medianSeconds()) + " with " + Numbers.formatPercent(hedged.extraCallRatio())
                + " more calls";
    }
}
