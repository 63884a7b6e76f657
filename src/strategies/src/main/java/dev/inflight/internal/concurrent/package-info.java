/** Threads, time and futures, with no knowledge of jobs or limits. */
package dev.inflight.internal.concurrent;
