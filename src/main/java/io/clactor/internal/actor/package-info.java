/** Thin actors that drive the scheduler and supervise buffers. */
@NullMarked
package io.clactor.internal.actor;

import org.jspecify.annotations.NullMarked;
