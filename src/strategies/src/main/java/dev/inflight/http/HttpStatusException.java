package dev.inflight.http;

import dev.inflight.internal.concurrent.ClassifiedFailure;
import java.net.URI;
import java.net.http.HttpResponse;

/**
 * A response with a status of 300 or more. The message has the method, the host and the status. It omits the rest of the
 * URI, because the user information, the query and even the path can hold credentials.
 */
@SuppressWarnings("exports") // ClassifiedFailure is for the library's retry policy only.
public final class HttpStatusException extends RuntimeException implements ClassifiedFailure {
    private static final long serialVersionUID = 1;

    private final transient HttpResponse<?> response;
    private final int statusCode;
    private final boolean retryable;

    HttpStatusException(HttpResponse<?> response) {
        super(createMessage(response));
        this.response = response;
        statusCode = response.statusCode();
        retryable = switch (response.headers().firstValue("x-should-retry").orElse("")) {
            case "true" -> true;
            case "false" -> false;
            default -> isTransientStatus(statusCode);
        };
    }

    /** Returns the response, which is not serialized. A body that is a stream has been closed. */
    public HttpResponse<?> getResponse() {
        return response;
    }

    /** Returns the response's status. */
    public int getStatusCode() {
        return statusCode;
    }

    /** Returns true for 408, 425, 429 and 5xx but 501 and 505, unless the header {@code x-should-retry} says otherwise. */
    @Override
    public boolean isRetryable() {
        return retryable;
    }

    private static boolean isTransientStatus(int statusCode) {
        return switch (statusCode) {
            case 408, 425, 429 -> true;
            case 501, 505 -> false;
            default -> statusCode >= 500;
        };
    }

    private static String createMessage(HttpResponse<?> response) {
        URI uri = response.uri();
        return response.request().method() + " to " + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort())
                + " returned status " + response.statusCode();
    }
}
