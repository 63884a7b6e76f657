/** The fake operation, its delays, and the clocks and the server it runs on. */
@NullMarked
package dev.inflight.workload;

import org.jspecify.annotations.NullMarked;
