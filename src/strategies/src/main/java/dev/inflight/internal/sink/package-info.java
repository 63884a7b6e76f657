/** Where a job's outcomes go. */
@NullMarked
package dev.inflight.internal.sink;

import org.jspecify.annotations.NullMarked;
