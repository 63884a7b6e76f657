package dev.inflight.redis;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.RateConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes the arguments of {@code limit.lua}. The {@code add} methods are called once each, in the order of this file. */
final class ScriptRequest {
    private static final Pattern RESERVED_CHARACTER = Pattern.compile("[^\\w.-]");
    private static final long DEFAULT_RESET_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final List<String> arguments = new ArrayList<>(48);

    ScriptRequest(String clientId, long sequence, long leaseNanos) {
        arguments.add(clientId);
        addNumbers(sequence, toMicros(leaseNanos));
    }

    /** Encodes text reversibly, without the separator ":" and without braces, which would choose a hash slot. */
    static String escape(String text) {
        return RESERVED_CHARACTER
                .matcher(text)
                .replaceAll(match -> "%" + Integer.toHexString(match.group().codePointAt(0)) + ";");
    }

    /** Rates with equal ids share one window. */
    static String getRateId(RateConfig rate) {
        return (rate.weighted() ? "w" : "c") + toMicros(rate.periodNanos());
    }

    /**
     * Adds what lets the script detect and repair a loss of state.
     *
     * @param expectsState whether the state cannot have expired by being idle
     */
    ScriptRequest addLastReply(ScriptReply reply, long sequence, boolean expectsState, long ageNanos) {
        addNumbers(reply.epoch(), sequence, expectsState ? 1 : 0, toMicros(reply.pauseNanos() - ageNanos));
        return this;
    }

    ScriptRequest addConfig(LimitConfig config, ScriptReply lastReply, long replyAgeNanos) {
        addNumbers(config.maxInFlight(), config.rates().size());
        for (RateConfig rate : config.rates()) {
            String id = getRateId(rate);
            long usedUnits =
                    replyAgeNanos < rate.periodNanos() ? lastReply.usedUnits().getOrDefault(id, 0L) : 0;
            arguments.add(id);
            addNumbers(toMicros(rate.periodNanos()), rate.amount(), rate.burst(), usedUnits);
        }
        return this;
    }

    ScriptRequest addUsage(UsageReport.Units held, UsageReport.Units pending, UsageReport report, long nowNanos) {
        for (UsageReport.Units units : List.of(held, pending, report.unused, report.unannounced)) {
            addNumbers(units.count, (long) units.weight);
        }
        addNumbers(toMicros(report.pauseEndNanos - nowNanos), report.weightCorrections.size());
        // The script reads 0 as the time of this request.
        report.weightCorrections.forEach(
                (time, weight) -> addNumbers(time.equals(report.logTime) ? 0 : time.micros, weight.longValue()));
        List<Map.Entry<String, AnnouncedQuota>> quotas = report.getQuotas();
        addNumbers(quotas.size());
        for (Map.Entry<String, AnnouncedQuota> entry : quotas) {
            AnnouncedQuota quota = entry.getValue();
            long resetNanos = quota.resetNanos() == AttemptReport.UNKNOWN ? DEFAULT_RESET_NANOS : quota.resetNanos();
            arguments.add(entry.getKey());
            arguments.add(quota.unit().name());
            addNumbers(quota.limit(), quota.remaining(), toMicros(resetNanos), quota.continuous() ? 1 : 0);
        }
        return this;
    }

    ScriptRequest addDemand(int waiterCount, int reserveHeld, int reserveRequested, boolean leaving) {
        addNumbers(waiterCount, reserveHeld, reserveRequested, leaving ? 1 : 0);
        return this;
    }

    ScriptRequest addPermitRequest(@Nullable PermitRequest request) {
        if (request == null) {
            addNumbers(0, 0, 0, 0);
            return this;
        }
        double rate = request.learnedRatePerSecond();
        addNumbers(request.learnedConcurrency() == Integer.MAX_VALUE ? 0 : request.learnedConcurrency());
        arguments.add(Double.isFinite(rate) ? Double.toString(rate) : "0");
        addNumbers(request.mayExceedLearnedLimit() ? 1 : 0, 0);
        int runCountIndex = arguments.size() - 1;
        List<Long> weights = request.weights();
        int runStart = 0;
        for (int index = 1; index <= weights.size(); index++) {
            if (index == weights.size() || !weights.get(index).equals(weights.get(runStart))) {
                addNumbers(index - runStart, weights.get(runStart));
                runStart = index;
            }
        }
        arguments.set(runCountIndex, Integer.toString((arguments.size() - 1 - runCountIndex) / 2));
        return this;
    }

    String[] toArguments() {
        return arguments.toArray(String[]::new);
    }

    private void addNumbers(long... values) {
        for (long value : values) {
            arguments.add(Long.toString(value));
        }
    }

    private static long toMicros(long nanos) {
        return Math.ceilDiv(Math.max(0, nanos), 1000);
    }
}
