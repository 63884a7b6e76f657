package dev.inflight.latency;

import java.util.regex.Pattern;

/** How a measured call completed, classified from the status and error message that any load tool writes. */
enum RequestStatus {
    SUCCESS,
    /** A response such as 404 or 500, which the server processed. */
    ERROR_RESPONSE,
    TIMED_OUT,
    THROTTLED,
    /** A 503: load shedding if it is fast, and a timeout if it is slow. */
    UNAVAILABLE,
    CONNECTION_FAILED,
    /** No response, for a cause that may or may not be a timeout. */
    NO_RESPONSE,
    /** No response in a column of HTTP statuses, but a success as an exit code or a gRPC status. */
    STATUS_ZERO;

    private static final Pattern CONNECTION_FAILED_MESSAGE =
            Pattern.compile("(?i)conn(ection)?.?refused|unknown.?host|no such host|no.?route|unreachable|enotfound");
    private static final Pattern TIMEOUT_MESSAGE = Pattern.compile("(?i)timed?.?out|deadline");
    private static final Pattern THROTTLED_MESSAGE =
            Pattern.compile("(?i)too.?many.?requests|throttl|rate.?limit|resource.?exhausted|^refused|^rejected");
    private static final Pattern NO_RESPONSE_MESSAGE =
            Pattern.compile("(?i)exception|connect|econn|\\breset|premature|\\beof\\b|broken pipe|handshake|unavailable"
                    + "|^(error|failed|failure|fail|false|-1) ");
    private static final Pattern URL = Pattern.compile("https?://\\S+");
    private static final Pattern ZERO = Pattern.compile("0+(\\.0+)?");

    static RequestStatus classify(String status, String error) {
        int code = parseHttpCode(status);
        if (code > 0) {
            return switch (code) {
                case 429, 529 -> THROTTLED;
                case 503 -> UNAVAILABLE;
                case 408, 504, 524 -> TIMED_OUT;
                default -> code < 400 ? SUCCESS : ERROR_RESPONSE;
            };
        }
        if (error.isEmpty() && (status.isEmpty() || status.equalsIgnoreCase("ok"))) {
            return SUCCESS;
        }
        // Go's errors quote the URL, which can contain any of the keywords.
        String message = status + " " + URL.matcher(error).replaceAll("");
        if (CONNECTION_FAILED_MESSAGE.matcher(message).find()) {
            return CONNECTION_FAILED;
        } else if (TIMEOUT_MESSAGE.matcher(message).find()) {
            return TIMED_OUT;
        } else if (THROTTLED_MESSAGE.matcher(message).find()) {
            return THROTTLED;
        } else if (NO_RESPONSE_MESSAGE.matcher(message).find()) {
            return NO_RESPONSE;
        }
        return ZERO.matcher(status).matches() ? STATUS_ZERO : SUCCESS;
    }

    /** For an HTTP-only tool, which writes status 0 when there was no response. */
    static RequestStatus classifyHttp(String status, String error) {
        return classify(ZERO.matcher(status).matches() ? "failed" : status, error);
    }

    /** The HTTP status at the start of {@code status}, as in {@code 429} or {@code 429 Too Many Requests}, or 0. */
    static int parseHttpCode(String status) {
        int digitCount = 0;
        while (digitCount < status.length() && Character.isDigit(status.charAt(digitCount))) {
            digitCount++;
        }
        int code = digitCount == 3 ? Integer.parseInt(status, 0, 3, 10) : 0;
        return code >= 100 && code < 600 ? code : 0;
    }
}
