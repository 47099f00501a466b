/** The search example under overload, over HTTP on loopback. */
@NullMarked
package io.clactor.bench.http;

import org.jspecify.annotations.NullMarked;
