/**
 * A random workload, the sequential model that judges it, and a driver wrapper that injects faults.
 */
@NullMarked
package io.clactor.bench.soak;

import org.jspecify.annotations.NullMarked;
