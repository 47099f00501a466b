package io.clactor.cli;

import com.drew.imaging.ImageMetadataReader;
import com.drew.imaging.ImageProcessingException;
import com.drew.metadata.exif.ExifIFD0Directory;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.Raster;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.FileImageInputStream;
import javax.imageio.stream.ImageInputStream;

/** Reads and writes image files. Safe on any thread. */
final class PictureFiles {
  /** The JPEG decoder only warns of these, and paints the rest of the picture grey. */
  private static final Pattern CUT_SHORT = Pattern.compile("(?i)truncated|premature end");

  private interface Reading<T> {
    T from(ImageReader reader) throws IOException;
  }

  private PictureFiles() {}

  /** The number of pixels, from the header alone. */
  static long pixels(Path file) throws IOException {
    return open(file, reader -> (long) reader.getWidth(0) * reader.getHeight(0));
  }

  /** The picture as a viewer shows it. */
  static Picture read(Path file) throws IOException {
    BufferedImage image =
        open(
            file,
            reader -> {
              List<String> warnings = new ArrayList<>();
              reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
              BufferedImage decoded = reader.read(0);
              if (warnings.stream().anyMatch(CUT_SHORT.asPredicate())) {
                throw new EOFException();
              }
              return decoded;
            });
    return toPicture(image).upright(orientation(file));
  }

  static void writePng(Picture picture, Path file) throws IOException {
    boolean opaque = Arrays.stream(picture.pixels()).allMatch(pixel -> pixel >>> 24 == 255);
    BufferedImage image =
        new BufferedImage(
            picture.width(),
            picture.height(),
            opaque ? BufferedImage.TYPE_INT_RGB : BufferedImage.TYPE_INT_ARGB);
    image.getRaster().setDataElements(0, 0, picture.width(), picture.height(), picture.pixels());
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
      ImageIO.write(image, "png", out);
    }
  }

  private static <T> T open(Path file, Reading<T> reading) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new NoSuchFileException(file.toString());
    }
    try (ImageInputStream in = new FileImageInputStream(file.toFile())) {
      Iterator<ImageReader> readers = ImageIO.getImageReaders(in);
      if (!readers.hasNext()) {
        throw new IOException("it is not a PNG or JPEG image");
      }
      ImageReader reader = readers.next();
      try {
        reader.setInput(in, false, true);
        return reading.from(reader);
      } catch (IOException | RuntimeException e) {
        boolean ended = e instanceof EOFException || e.getCause() instanceof EOFException;
        throw new IOException(
            ended ? "it is cut short" : "it cannot be decoded: " + Failures.describe(e), e);
      } finally {
        reader.dispose();
      }
    }
  }

  private static Picture toPicture(BufferedImage image) {
    int width = image.getWidth();
    int height = image.getHeight();
    if (image.getColorModel().getColorSpace().getType() != ColorSpace.TYPE_GRAY) {
      return new Picture(width, height, image.getRGB(0, 0, width, height, null, 0, width));
    }
    // Java takes grey samples to be linear, so getRGB would brighten them.
    Raster raster = image.getRaster();
    boolean alpha = image.getColorModel().hasAlpha();
    int white = (1 << image.getColorModel().getComponentSize(0)) - 1;
    return Picture.paint(
        width,
        height,
        (x, y) -> {
          int grey = (raster.getSample(x, y, 0) * 255 + white / 2) / white;
          int opacity = alpha ? (raster.getSample(x, y, 1) * 255 + white / 2) / white : 255;
          return opacity << 24 | grey * 0x010101;
        });
  }

  /** The EXIF orientation. As in a viewer, a picture with damaged metadata counts as upright. */
  private static int orientation(Path file) {
    try {
      ExifIFD0Directory exif =
          ImageMetadataReader.readMetadata(file.toFile())
              .getFirstDirectoryOfType(ExifIFD0Directory.class);
      return exif == null
          ? 1
          : Objects.requireNonNullElse(exif.getInteger(ExifIFD0Directory.TAG_ORIENTATION), 1);
    } catch (ImageProcessingException | IOException | RuntimeException e) {
      return 1;
    }
  }
}
