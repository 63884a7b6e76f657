package dev.inflight.redis;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.RateConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Writes the arguments of {@code limit.lua}. The {@code add} methods are called in the order of this file. */
final class ScriptRequest {
    private static final Pattern RESERVED_CHARACTER = Pattern.compile("[^\\w.-]");

    private final List<String> arguments = new ArrayList<>();

    ScriptRequest(String clientId, long sequence, long leaseNanos, boolean leaving) {
        arguments.add(clientId);
        addNumbers(sequence, toMicros(leaseNanos), leaving ? 1 : 0);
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

    static long toMicros(long nanos) {
        return Math.ceilDiv(Math.max(0, nanos), 1000);
    }

    /**
     * Adds what lets the script detect and repair a loss of state.
     *
     * @param active whether the state cannot have expired by being idle
     */
    ScriptRequest addLastReply(ScriptReply reply, long sequence, boolean active) {
        return addNumbers(reply.nowMicros(), sequence, reply.pauseEndMicros(), active ? 1 : 0);
    }

    ScriptRequest addConfig(LimitConfig config, ScriptReply lastReply, long replyAgeNanos) {
        addNumbers(config.maxInFlight(), config.rates().size());
        for (RateConfig rate : config.rates()) {
            String id = getRateId(rate);
            long usedCost =
                    replyAgeNanos < rate.periodNanos() ? lastReply.usedCosts().getOrDefault(id, 0L) : 0;
            arguments.add(id);
            addNumbers(toMicros(rate.periodNanos()), rate.amount(), rate.burst(), usedCost);
        }
        return this;
    }

    ScriptRequest addTiming(long minRoundTripNanos, long roundTripNanos, long leadNanos, long allowedDelayMicros) {
        return addNumbers(minRoundTripNanos / 1000, toMicros(roundTripNanos), toMicros(leadNanos), allowedDelayMicros);
    }

    ScriptRequest addSlots(int inFlight, int heldCount, int demand) {
        return addNumbers(inFlight, heldCount, demand);
    }

    ScriptRequest addServerLoad(PermitRequest request, long pauseNanos) {
        double rate = request.learnedRatePerSecond();
        addNumbers(request.learnedConcurrency() == Integer.MAX_VALUE ? 0 : request.learnedConcurrency());
        arguments.add(Double.isFinite(rate) ? Double.toString(rate) : "0");
        return addNumbers(toMicros(pauseNanos));
    }

    /** Is called for starts, and then for weights. */
    ScriptRequest addAdjustments(Map<Long, Double> costsByMicros) {
        addNumbers(costsByMicros.size());
        costsByMicros.forEach((micros, cost) -> addNumbers(micros, cost.longValue()));
        return this;
    }

    ScriptRequest addAnnouncements(List<QuotaRelay.Announcement> announcements, long nowNanos) {
        addNumbers(announcements.size());
        for (QuotaRelay.Announcement announcement : announcements) {
            AnnouncedQuota quota = announcement.quota();
            arguments.add(quota.name());
            arguments.add(quota.unit().name());
            addNumbers(quota.limit(), quota.remaining(), Math.floorDiv(quota.resetNanos(), 1000));
            addNumbers(quota.continuous() ? 1 : 0, toMicros(nowNanos - announcement.nanos()));
        }
        return this;
    }

    /** Asks for starts of these weights: one for each free slot and {@code extraCount} more, which can be negative. */
    ScriptRequest addWaiters(List<Long> weights, int extraCount) {
        addNumbers(extraCount, weights.size());
        weights.forEach(this::addNumbers);
        return this;
    }

    String[] toArguments() {
        return arguments.toArray(String[]::new);
    }

    private ScriptRequest addNumbers(long... values) {
        for (long value : values) {
            arguments.add(Long.toString(value));
        }
        return this;
    }
}
