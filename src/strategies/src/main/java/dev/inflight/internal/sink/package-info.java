/** Where a job's outcomes go. */
package dev.inflight.internal.sink;
