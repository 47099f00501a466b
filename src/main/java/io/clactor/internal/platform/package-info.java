/** Descriptions of platforms and devices as plain data, which can be sent to another process. */
@NullMarked
package io.clactor.internal.platform;

import org.jspecify.annotations.NullMarked;
