// Pixels are ARGB. All arithmetic is on integers, so every device gives the same bits.

uint pixel(global const uint *image, int width, int height, int x, int y) {
  return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

// Brightness from 0 to 255, against a black background.
int luma(uint p) {
  uint grey = (77 * (p >> 16 & 255) + 150 * (p >> 8 & 255) + 29 * (p & 255)) >> 8;
  return grey * (p >> 24) / 255;
}

constant uint WEIGHTS[5] = {1, 4, 6, 4, 1};

// A 5 x 5 Gaussian. Colours are weighted by alpha too, so that invisible ones don't bleed.
kernel void blur(global const uint *in, global uint *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  uint a = 0, r = 0, g = 0, b = 0;
  for (int dy = -2; dy <= 2; dy++) {
    for (int dx = -2; dx <= 2; dx++) {
      uint p = pixel(in, width, height, x + dx, y + dy);
      uint weight = WEIGHTS[dx + 2] * WEIGHTS[dy + 2] * (p >> 24);
      a += weight;
      r += weight * (p >> 16 & 255);
      g += weight * (p >> 8 & 255);
      b += weight * (p & 255);
    }
  }
  out[y * width + x] = a == 0 ? 0 : (a / 256) << 24 | (r / a) << 16 | (g / a) << 8 | b / a;
}

// Sobel's gradient, as an opaque grey.
kernel void edges(global const uint *in, global uint *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int across = 0, down = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      int value = luma(pixel(in, width, height, x + dx, y + dy));
      across += dx * (2 - dy * dy) * value;
      down += dy * (2 - dx * dx) * value;
    }
  }
  out[y * width + x] = 0xFF000000u | min(abs(across) + abs(down), 255u) * 0x010101u;
}
