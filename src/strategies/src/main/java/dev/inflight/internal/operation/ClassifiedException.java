package dev.inflight.internal.operation;

import dev.inflight.ThrottledException;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Carries a class beside the user's own exception. A derived stage passes a {@link CompletionException} on unchanged, and
 * whoever reads one unwraps it, so the class reaches the attempt through any stage and never shows in an outcome.
 */
public final class ClassifiedException extends CompletionException implements ClassifiedFailure {
    private static final long serialVersionUID = 1;

    private final AttemptClass.Kind kind;
    private final long delayNanos;

    public ClassifiedException(AttemptClass attemptClass, @Nullable Throwable cause) {
        super(cause == null ? "classified as " + attemptClass.kind() : cause.toString(), cause);
        kind = attemptClass.kind();
        delayNanos = attemptClass.delayNanos();
    }

    /** Returns the failure for an error that a wrapper's function has thrown. Repeating the call would repeat the bug. */
    public static Throwable wrapFunctionError(Throwable error) {
        return error instanceof ThrottledException ? error : new ClassifiedException(AttemptClass.PERMANENT, error);
    }

    @Override
    public AttemptClass getClassification() {
        return new AttemptClass(kind, delayNanos, null);
    }
}
