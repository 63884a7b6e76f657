/** Shared limits: their waiters, their backoff and their state in memory. */
@NullMarked
package dev.inflight.internal.limit;

import org.jspecify.annotations.NullMarked;
