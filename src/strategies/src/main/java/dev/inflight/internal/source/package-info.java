/** Where a job's inputs come from. */
@NullMarked
package dev.inflight.internal.source;

import org.jspecify.annotations.NullMarked;
