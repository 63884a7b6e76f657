/** How a benchmark class describes its rows, parameters and metrics to the runner and the report. */
@NullMarked
package dev.inflight.suite;

import org.jspecify.annotations.NullMarked;
