/**
 * The command line. It needs picocli, Gson, TwelveMonkeys and metadata-extractor, which are
 * optional.
 */
@NullMarked
package io.clactor.cli;

import org.jspecify.annotations.NullMarked;
