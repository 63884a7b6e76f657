/** Rate windows, and the quotas that a server announces in its headers. */
package dev.inflight.internal.quota;
