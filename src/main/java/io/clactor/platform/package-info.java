/** Descriptions of platforms and devices. */
@NullMarked
package io.clactor.platform;

import org.jspecify.annotations.NullMarked;
