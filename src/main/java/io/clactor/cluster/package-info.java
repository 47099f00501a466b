/** Devices on other machines, through Pekko Cluster. Add {@code pekko-cluster-typed} to use it. */
@NullMarked
package io.clactor.cluster;

import org.jspecify.annotations.NullMarked;
