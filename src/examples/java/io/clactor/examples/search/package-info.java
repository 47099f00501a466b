/** A top-k similarity search over HTTP, on Spring WebFlux. */
@NullMarked
package io.clactor.examples.search;

import org.jspecify.annotations.NullMarked;
