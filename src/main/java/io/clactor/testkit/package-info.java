/** A device for tests that needs no OpenCL, and a JUnit 5 extension. */
@NullMarked
package io.clactor.testkit;

import org.jspecify.annotations.NullMarked;
