/** The narrow interface between the scheduler and a device. */
@NullMarked
package io.clactor.internal.driver;

import org.jspecify.annotations.NullMarked;
