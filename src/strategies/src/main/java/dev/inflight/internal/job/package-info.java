/** The engine that runs one job. */
@NullMarked
package dev.inflight.internal.job;

import org.jspecify.annotations.NullMarked;
