package dev.inflight.latency;

import dev.inflight.workload.Durations;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gatling's simulation.log as text. The first fields of a request differ between versions, but the last do not. */
final class GatlingLog {
    private static final Pattern RECORD = Pattern.compile("(RUN|USER|REQUEST|GROUP|ERROR)\t(.*\t)?\\d{13}(\t.*)?");
    /** The request that follows a redirect has the name of its call, and a suffix. */
    private static final Pattern REQUEST_END = Pattern.compile(
            "(?<redirect> Redirect \\d+)?\t(?<start>\\d{13})\t(?<end>\\d{13})\t(?<result>OK|KO)(?:\t|\\s*$)");

    private static final Pattern FAILED_STATUS_CHECK = Pattern.compile("^status\\b.*found (\\d{3})");

    private GatlingLog() {}

    static boolean isRecord(String line) {
        return RECORD.matcher(line).matches();
    }

    static LatencyProfile read(BufferedReader reader) throws IOException {
        RedirectJoiner joiner = new RedirectJoiner();
        LineReader.forEachLine(reader, line -> {
            if (line.startsWith("REQUEST") || line.contains("REQUEST\t")) {
                addRequest(line, joiner);
            }
        });
        SampleCollector samples = new SampleCollector();
        joiner.drainTo(samples, "");
        return samples.buildProfile(Durations.Unit.MILLISECONDS, "Gatling's log");
    }

    private static void addRequest(String line, RedirectJoiner joiner) {
        Matcher request = REQUEST_END.matcher(line);
        if (!request.find()) {
            throw new IllegalArgumentException("the request is truncated: expected its start, its end, and OK or KO");
        }
        long elapsed = Long.parseLong(request.group("end")) - Long.parseLong(request.group("start"));
        double millis = Durations.parseMillis(Long.toString(elapsed), Durations.Unit.MILLISECONDS);
        RequestStatus status = request.group("result").equals("OK")
                ? RequestStatus.SUCCESS
                : classifyFailure(line.substring(request.end()));
        RedirectJoiner.GroupKey key = new RedirectJoiner.GroupKey(line.substring(0, request.start()), false);
        if (request.group("redirect") == null) {
            joiner.addCall(key, millis, status);
        } else {
            joiner.addRedirect(key, millis, status);
        }
    }

    private static RequestStatus classifyFailure(String message) {
        Matcher status = FAILED_STATUS_CHECK.matcher(message);
        if (status.find()) {
            return RequestStatus.classify(status.group(1), "");
        }
        // Any other failed check ran on a response.
        return message.contains(".find") ? RequestStatus.ERROR_RESPONSE : RequestStatus.classify("failed", message);
    }
}
