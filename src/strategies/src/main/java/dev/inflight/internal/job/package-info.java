/** The engine that runs one job. */
package dev.inflight.internal.job;
