package dev.inflight.latency;

import java.util.Set;
import java.util.function.UnaryOperator;

/** Turns k6's samples of {@link #METRIC}, from CSV or JSON, into calls. k6 writes a sample for each redirect too. */
final class K6Requests {
    static final String METRIC = "http_req_duration";

    private static final Set<Integer> REDIRECT_CODES = Set.of(301, 302, 303, 307, 308);

    private final RedirectJoiner joiner = new RedirectJoiner();

    /** @param getTag gives the value of a tag or metadata key, or an empty string */
    void addRequest(double millis, UnaryOperator<String> getTag) {
        String status = getTag.apply("status");
        String virtualUser = getTag.apply("vu");
        RedirectJoiner.GroupKey key = new RedirectJoiner.GroupKey(
                String.join("\n", virtualUser, getTag.apply("scenario"), getTag.apply("group")),
                !virtualUser.isEmpty());
        if (REDIRECT_CODES.contains(RequestStatus.parseHttpCode(status))) {
            joiner.addRedirect(key, millis, RequestStatus.SUCCESS);
        } else if (millis == 0) {
            // The metric excludes the time to connect.
            joiner.addCall(key, 0, RequestStatus.CONNECTION_FAILED);
        } else {
            joiner.addCall(key, millis, RequestStatus.classifyHttp(status, getTag.apply("error")));
        }
    }

    void drainTo(SampleCollector samples) {
        joiner.drainTo(samples, "For exact pairs, add 'vu' to k6's systemTags.");
    }
}
