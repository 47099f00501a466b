package io.clactor.cli;

import com.typesafe.config.ConfigException;
import io.clactor.error.ClactorException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Puts failures into words for a person. */
final class Failures {
  private Failures() {}

  static String describe(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof CompletionException || failure instanceof ExecutionException)) {
      return describe(cause);
    }
    String message = failure.getMessage();
    if (failure instanceof NoSuchFileException) {
      return "there is no file or folder " + message;
    } else if (failure instanceof AccessDeniedException) {
      return "no permission for " + message;
    } else if (failure instanceof FileAlreadyExistsException) {
      return message + " exists and is not a folder";
    }
    boolean explained =
        failure instanceof ClactorException
            || failure instanceof IOException
            || failure instanceof ConfigException
            || failure instanceof IllegalArgumentException;
    return explained && message != null ? message : failure.toString();
  }
}
