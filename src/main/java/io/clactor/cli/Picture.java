package io.clactor.cli;

/** Pixels as ARGB, row by row from the top. */
@SuppressWarnings(
    "ArrayRecordComponent") // Pictures are compared by their pixels, never as records.
record Picture(int width, int height, int[] pixels) {
  /** Gives the pixel at a place. */
  interface Painter {
    int at(int x, int y);
  }

  static Picture paint(int width, int height, Painter painter) {
    int[] pixels = new int[width * height];
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        pixels[y * width + x] = painter.at(x, y);
      }
    }
    return new Picture(width, height, pixels);
  }

  /** Rings over a chequered gradient, different for each seed. */
  static Picture generate(int width, int height, int seed) {
    return paint(
        width,
        height,
        (x, y) -> {
          int ring =
              (int) Math.hypot(x - width * (seed % 4 + 1) / 5.0, y - height / 2.0)
                  / (24 + 6 * seed)
                  % 2;
          int square = (x / 96 + y / 96) % 2;
          return 0xFF000000
              | (255 * x / width) << 16
              | (40 + 170 * ring) << 8
              | (square * 255 * y / height);
        });
  }

  /** The pixel at a place, or the nearest one if that is outside. */
  int at(int x, int y) {
    return pixels[
        Math.max(0, Math.min(y, height - 1)) * width + Math.max(0, Math.min(x, width - 1))];
  }

  /** This picture as it is meant to be seen, given its EXIF orientation. */
  Picture upright(int orientation) {
    int right = width - 1;
    int bottom = height - 1;
    return switch (orientation) {
      case 2 -> paint(width, height, (x, y) -> at(right - x, y));
      case 3 -> paint(width, height, (x, y) -> at(right - x, bottom - y));
      case 4 -> paint(width, height, (x, y) -> at(x, bottom - y));
      case 5 -> paint(height, width, (x, y) -> at(y, x));
      case 6 -> paint(height, width, (x, y) -> at(y, bottom - x));
      case 7 -> paint(height, width, (x, y) -> at(right - y, bottom - x));
      case 8 -> paint(height, width, (x, y) -> at(right - y, x));
      default -> this;
    };
  }
}
