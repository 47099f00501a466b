/**
 * Meters, flight recorder events and timelines. Each is off until it is started, and needs only its
 * own dependency.
 */
@NullMarked
package io.clactor.metrics;

import org.jspecify.annotations.NullMarked;
