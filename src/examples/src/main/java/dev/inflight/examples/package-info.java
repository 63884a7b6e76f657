/** Short programs that use the library with real SDKs. Each is one file. */
@NullMarked
package dev.inflight.examples;

import org.jspecify.annotations.NullMarked;
