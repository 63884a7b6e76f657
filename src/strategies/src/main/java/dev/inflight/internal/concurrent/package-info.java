/** Threads, time and futures, with no knowledge of jobs or limits. */
@NullMarked
package dev.inflight.internal.concurrent;

import org.jspecify.annotations.NullMarked;
