package dev.inflight.http;

import dev.inflight.Classification;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.ClassifiedFailure;
import java.net.URI;
import java.net.http.HttpResponse;

/**
 * A response that is no success: by default, one with a status of 300 or more. The message has the method, the host and the status. It omits the rest of the
 * URI, because the user information, the query and even the path can hold credentials.
 */
@SuppressWarnings("exports") // ClassifiedFailure is for the library's retry policy only.
public final class HttpStatusException extends RuntimeException implements ClassifiedFailure {
    private static final long serialVersionUID = 1;

    private final transient HttpResponse<?> response;
    private final int statusCode;
    private final AttemptClass.Kind kind;
    private final long delayNanos;

    HttpStatusException(HttpResponse<?> response, AttemptClass attemptClass) {
        super(createMessage(response));
        this.response = response;
        statusCode = response.statusCode();
        kind = attemptClass.kind();
        delayNanos = attemptClass.delayNanos();
    }

    /** Returns the response, which is not serialized. A body that is a stream has been closed. */
    public HttpResponse<?> getResponse() {
        return response;
    }

    /** Returns the response's status. */
    public int getStatusCode() {
        return statusCode;
    }

    /** Returns whether the response was classified as anything but permanent. */
    public boolean isRetryable() {
        return kind != AttemptClass.Kind.PERMANENT;
    }

    /** Returns how the response was classified. */
    @Override
    public Classification getClassification() {
        return new AttemptClass(kind, delayNanos, null);
    }

    private static String createMessage(HttpResponse<?> response) {
        URI uri = response.uri();
        return response.request().method() + " to " + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort())
                + " returned status " + response.statusCode();
    }
}
