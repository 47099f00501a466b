/** Small programs that use the library as a service would. */
@NullMarked
package io.clactor.examples;

import org.jspecify.annotations.NullMarked;
