/** Latency distributions from a user's file or percentiles. */
@NullMarked
package dev.inflight.latency;

import org.jspecify.annotations.NullMarked;
