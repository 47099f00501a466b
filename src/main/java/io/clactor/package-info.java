/** The entry point, devices and scopes. */
@NullMarked
package io.clactor;

import org.jspecify.annotations.NullMarked;
