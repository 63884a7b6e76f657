/** Shared limits: their waiters, their backoff and their state in memory. */
package dev.inflight.internal.limit;
