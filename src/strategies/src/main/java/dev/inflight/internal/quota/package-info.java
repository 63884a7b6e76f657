/** Rate windows, and the quotas that a server announces in its headers. */
@NullMarked
package dev.inflight.internal.quota;

import org.jspecify.annotations.NullMarked;
