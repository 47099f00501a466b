/** The test kit's device: a driver on the Java heap, whose kernels are Java code. */
@NullMarked
package io.clactor.internal.simulator;

import org.jspecify.annotations.NullMarked;
