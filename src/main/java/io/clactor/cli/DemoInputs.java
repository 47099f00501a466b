package io.clactor.cli;

import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** Finds the demo's pictures, and gives each a pair of output files of its own. For one thread. */
final class DemoInputs {
  private static final Pattern IMAGE = Pattern.compile("(?is)[^.].*\\.(png|jpe?g|jpe|jfif)");
  private static final int GENERATED = 8;
  private static final int WIDTH = 1280;
  private static final int HEIGHT = 720;

  /** A picture that is not loaded yet. */
  record Input(String name, Callable<Long> pixels, Callable<Picture> picture, Outputs outputs) {}

  record Outputs(Path blurred, Path edges) {}

  private final Path output;
  private final BiConsumer<String, Exception> problems;
  private final Set<Path> realFiles = new HashSet<>();
  private final Set<String> stems = new HashSet<>();

  /** Inputs for an output folder that exists. What cannot be listed goes to {@code problems}. */
  DemoInputs(Path output, BiConsumer<String, Exception> problems) {
    this.output = output;
    this.problems = problems;
  }

  /**
   * The named files and the images under the named folders, or generated pictures if none is named.
   */
  List<Input> find(List<Path> paths) throws IOException {
    List<Input> inputs = new ArrayList<>();
    for (int i = 1; paths.isEmpty() && i <= GENERATED; i++) {
      int seed = i;
      String name = "generated-" + seed;
      inputs.add(
          new Input(
              name,
              () -> (long) WIDTH * HEIGHT,
              () -> Picture.generate(WIDTH, HEIGHT, seed),
              outputs(name)));
    }
    Set<Path> files = new LinkedHashSet<>();
    for (Path path : paths) {
      for (Path file : Files.isDirectory(path) ? imagesUnder(path) : List.of(path)) {
        if (!Files.exists(file) || realFiles.add(file.toRealPath())) {
          files.add(file);
        }
      }
    }
    for (Path file : files) {
      String stem = String.valueOf(file.getFileName()).replaceFirst("\\.[^.]*$", "");
      inputs.add(
          new Input(
              file.toString(),
              () -> PictureFiles.pixels(file),
              () -> PictureFiles.read(file),
              outputs(stem)));
    }
    return inputs;
  }

  private List<Path> imagesUnder(Path folder) throws IOException {
    List<Path> images = new ArrayList<>();
    Files.walkFileTree(
        folder,
        Set.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes attributes)
              throws IOException {
            boolean skip =
                !inner.equals(folder) && (Files.isHidden(inner) || Files.isSameFile(inner, output));
            return skip ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (IMAGE.matcher(String.valueOf(file.getFileName())).matches()) {
              images.add(file);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure) {
            if (!(failure instanceof FileSystemLoopException)) {
              problems.accept(file.toString(), failure);
            }
            return FileVisitResult.CONTINUE;
          }
        });
    if (images.isEmpty()) {
      problems.accept(folder.toString(), new IOException("it has no PNG or JPEG files"));
    }
    Collections.sort(images);
    return images;
  }

  /** Names that no other picture has, even on a disk that ignores case, and that no input has. */
  private Outputs outputs(String stem) throws IOException {
    for (int copy = 1; ; copy++) {
      String name = copy == 1 ? stem : stem + "-" + copy;
      if (stems.add(name.toLowerCase(Locale.ROOT))) {
        Outputs outputs =
            new Outputs(output.resolve(name + "-blur.png"), output.resolve(name + "-edges.png"));
        if (!isInput(outputs.blurred()) && !isInput(outputs.edges())) {
          return outputs;
        }
      }
    }
  }

  private boolean isInput(Path file) throws IOException {
    return Files.exists(file) && realFiles.contains(file.toRealPath());
  }
}
