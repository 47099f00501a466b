/** Measures what a remote device costs. */
@NullMarked
package io.clactor.bench.cluster;

import org.jspecify.annotations.NullMarked;
