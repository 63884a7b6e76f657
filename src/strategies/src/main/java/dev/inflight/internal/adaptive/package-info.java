/** The algorithm that learns a limit from samples. It uses no thread and no clock. */
package dev.inflight.internal.adaptive;
