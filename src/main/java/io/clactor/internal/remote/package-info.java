/**
 * Devices in other processes. The client keeps the ordinary scheduler, on a {@link
 * io.clactor.internal.remote.RemoteDriver}. The serving side, a worker or a cluster node, has a
 * {@link io.clactor.internal.remote.Session} that turns the driver's operations into commands of a
 * real device.
 */
@NullMarked
package io.clactor.internal.remote;

import org.jspecify.annotations.NullMarked;
