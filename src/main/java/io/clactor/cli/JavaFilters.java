package io.clactor.cli;

/** The filters of {@code filters.cl} in plain Java, to check the device against. */
final class JavaFilters {
  private static final int[] WEIGHTS = {1, 4, 6, 4, 1};

  private JavaFilters() {}

  static Picture blur(Picture in) {
    return Picture.paint(in.width(), in.height(), (x, y) -> blurAt(in, x, y));
  }

  static Picture edges(Picture in) {
    return Picture.paint(in.width(), in.height(), (x, y) -> edgeAt(in, x, y));
  }

  private static int blurAt(Picture in, int x, int y) {
    int a = 0;
    int r = 0;
    int g = 0;
    int b = 0;
    for (int dy = -2; dy <= 2; dy++) {
      for (int dx = -2; dx <= 2; dx++) {
        int p = in.at(x + dx, y + dy);
        int weight = WEIGHTS[dx + 2] * WEIGHTS[dy + 2] * (p >>> 24);
        a += weight;
        r += weight * (p >> 16 & 255);
        g += weight * (p >> 8 & 255);
        b += weight * (p & 255);
      }
    }
    return a == 0 ? 0 : (a / 256) << 24 | (r / a) << 16 | (g / a) << 8 | (b / a);
  }

  private static int edgeAt(Picture in, int x, int y) {
    int across = 0;
    int down = 0;
    for (int dy = -1; dy <= 1; dy++) {
      for (int dx = -1; dx <= 1; dx++) {
        int value = luma(in.at(x + dx, y + dy));
        across += dx * (2 - dy * dy) * value;
        down += dy * (2 - dx * dx) * value;
      }
    }
    return 0xFF000000 | Math.min(Math.abs(across) + Math.abs(down), 255) * 0x010101;
  }

  private static int luma(int p) {
    int grey = (77 * (p >> 16 & 255) + 150 * (p >> 8 & 255) + 29 * (p & 255)) >> 8;
    return grey * (p >>> 24) / 255;
  }
}
