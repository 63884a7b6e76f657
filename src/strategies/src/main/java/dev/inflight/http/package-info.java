/** Operations that send requests with the JDK's HTTP client. */
@NullMarked
package dev.inflight.http;

import org.jspecify.annotations.NullMarked;
