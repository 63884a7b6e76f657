/** Servers that enforce and announce quotas, and the clients that are measured against them. */
@NullMarked
package dev.inflight.quota;

import org.jspecify.annotations.NullMarked;
