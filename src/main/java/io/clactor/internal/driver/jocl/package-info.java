/** The driver for devices in this process, and the only code that calls OpenCL. */
@NullMarked
package io.clactor.internal.driver.jocl;

import org.jspecify.annotations.NullMarked;
