package dev.inflight.internal.operation;

import dev.inflight.Classification;

/** An exception that carries the class of the attempt that failed with it. */
public interface ClassifiedFailure {
    Classification getClassification();
}
