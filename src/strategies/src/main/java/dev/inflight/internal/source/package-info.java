/** Where a job's inputs come from. */
package dev.inflight.internal.source;
