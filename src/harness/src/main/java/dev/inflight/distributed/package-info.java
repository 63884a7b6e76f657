/** Real Redis servers on loopback, and the limiters that are compared on them. */
@NullMarked
package dev.inflight.distributed;

import org.jspecify.annotations.NullMarked;
